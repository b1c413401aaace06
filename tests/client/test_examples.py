import re
import runpy
import sys

import gdstk
import numpy as np
import pytest

from tests.client.conftest import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::lightloom.client.ServiceWarning")


@pytest.fixture
def run_example(monkeypatch, tmp_path):
    """Run a script with --quick, and return its variables."""

    def run(name):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, "--quick"])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run


def test_a_specification_becomes_a_mask(run_example):
    best = run_example("specification_to_gds.py")["best"]
    assert (best.met, best.design["h2"]) == (True, 60)
    (cell,) = gdstk.read_gds("absorber.gds").top_level()
    (left_um, _), (right_um, _) = cell.get_polygons(layer=1, datatype=0)[0].bounding_box()
    assert 1000 * (right_um - left_um) == pytest.approx(best.design["w"])


def test_a_sweep_gives_designs_and_the_next_runs(run_example):
    found = run_example("own_sweep.py")
    assert found["candidate"].design.keys() == {"w", "h1"}
    rows = np.loadtxt("next-runs.csv", delimiter=",", skiprows=1, usecols=(0, 1), ndmin=2).tolist()
    assert rows == [list(each.design.values()) for each in found["next_runs"].designs] != []


def test_an_array_model_is_fine_tuned(run_example, capsys):
    run_example("finetune_array.py")
    before, after, _ = map(float, re.findall(r"MARE .*: (.*)%", capsys.readouterr().out))
    assert after < before


def test_an_own_solver_resumes_from_its_runs(run_example):
    first, again = (run_example("own_solver.py")["best"] for _ in range(2))
    assert (len(again.runs), again.design) == (7, first.design)
