"""One service on a real port, with a worker and an API key. The environment names it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import uvicorn

from benchmarks.processes import free_port, wait_until
from lightloom.app.main import create_app
from lightloom.cli import main
from lightloom.client import Client
from lightloom.settings import Settings
from lightloom.worker.attempt import Attempt
from lightloom.workflows.learning import ensemble_lessons

EXAMPLES = Path(__file__).parents[2] / "examples"
DESIGN = {"p": 360, "w": 108, "h1": 220, "h2": 90, "h3": 120}
BLOCKS_UM = np.loadtxt(EXAMPLES / "blocks.csv", delimiter=",")
# Rich's markup, matplotlib's math and a spreadsheet's formula, in one name.
ODD_NAME = r"=[bold]$\x$"
AXIS_NM = np.linspace(500, 900, 11)
TINY = {"members": 2, "member_widths": [8], "surrogate_widths": [8], "mixture_widths": [8]}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def work_until_stopped(store, stopping):
    store.leases.announce_worker("test", for_seconds=3600)
    while not stopping.wait(0.02):
        for job in store.jobs.page("queued", None, 0, 10)[0]:
            while lease := store.leases.claim(job.id, "test"):
                Attempt(store, lease, "cpu", stopping).run()


@pytest.fixture(scope="package", autouse=True)
def _service(tmp_path_factory):
    """Threads, since processes would take longer to start than the tests to run."""
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("client"), api_key="test-key"))
    server = uvicorn.Server(uvicorn.Config(app, port=free_port(), log_config=None))
    stopping = threading.Event()
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as threads:
        patch.setenv("LIGHTLOOM_URL", f"http://127.0.0.1:{server.config.port}")
        patch.setenv("LIGHTLOOM_API_KEY", "test-key")
        patch.setattr(ensemble_lessons, "SKETCH_ROWS", 256)
        threads.submit(server.run)
        worker = threads.submit(work_until_stopped, app.state.services.store, stopping)
        try:
            wait_until(lambda: server.started)
            yield
        finally:
            server.should_exit = True
            stopping.set()
    worker.result()


@pytest.fixture(scope="package")
def loom(_service):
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
