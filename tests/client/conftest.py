"""One service on a real port, with a worker and an API key. The environment names it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from lightloom.cli.main import main
from lightloom.client import Client
from tests.client.service import TINY, threaded_service

EXAMPLES = Path(__file__).parents[2] / "examples"
DESIGN = {"p": 360, "w": 108, "h1": 220, "h2": 90, "h3": 120}
BLOCKS_UM = np.loadtxt(EXAMPLES / "blocks.csv", delimiter=",")
# Markup, matplotlib's math and a spreadsheet's formula, in one name.
ODD_NAME = r"=[bold]$\x$"
AXIS_NM = np.linspace(500, 900, 11)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="package", autouse=True)
def gate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    with threaded_service(folder, "test-key") as gate, pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTLOOM_URL", gate.url)
        patch.setenv("LIGHTLOOM_API_KEY", "test-key")
        yield gate


@pytest.fixture(scope="package")
def loom(gate):
    with Client(progress=False, on_warning=lambda _: None) as client:
        yield client


def peak(w_nm):
    return 40 / (1 + ((AXIS_NM - 400 - 2 * np.asarray(w_nm)[..., None]) / 150) ** 2)


@pytest.fixture(scope="package")
def own_model(loom):
    """Two responses of an `other` quantity, with uncertainty and no solver."""
    designs = np.random.default_rng(0).uniform([60, 20], [240, 95], (30, 2))
    arrays = {"params": designs, "param_names": ["w (nm)", ODD_NAME], "wavelength_nm": AXIS_NM}
    spectra = {"TE": peak(designs[:, 0]), "TM": peak(designs[:, 0]) / 2}
    dataset = loom.upload(arrays | spectra, quantity="other", name="\x1b[2J[red]x")
    return loom.train(dataset.id, network=TINY, recipe={"steps": 5}).wait(60).model


@pytest.fixture
def lightloom(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder. Text is split at spaces, and other words are whole."""
    monkeypatch.chdir(tmp_path)

    def run(line, *words):
        capsys.readouterr()
        try:
            main([*line.split(), *map(str, words)])
        except SystemExit as ending:
            return Outcome(ending.code, *capsys.readouterr())
        return Outcome(0, *capsys.readouterr())

    return run
