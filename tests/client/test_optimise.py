"""The loop around a user's own solver."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from lightloom.client import Band, Client, LightloomError
from lightloom.client.gaussian_process import _negative_log_posterior

AXIS = np.linspace(500, 900, 41)
BOX = {"centre": (550, 850), "width": (40, 200), "height": (0.2, 1)}
BANDS = [Band(start=690, end=710, min=0.85), Band(start=500, end=560, max=0.2)]


def line(design):
    return design["height"] / (1 + ((AXIS - design["centre"]) / design["width"]) ** 2)


def optimise(simulate=line, parameters=BOX, bands=BANDS, budget=40, **options):
    with Client(progress=False) as client:
        return client.optimise(simulate, parameters, bands, budget, **{"axis": AXIS} | options)


def test_it_stops_at_the_first_design_that_the_solver_confirms():
    best = optimise(grid={"centre": 5}, constraints=[{"weights": {"width": 1}, "maximum": 120}])
    assert (best.met, best.design) == (True, best.runs[-1].design)
    spectrum = line(best.design)
    assert best.margin == pytest.approx(min(spectrum[19:22].min() - 0.85, 0.2 - spectrum[:7].max()))
    assert all(run.design["centre"] % 5 == 0 and run.design["width"] <= 120 for run in best.runs)
    assert "pass" in best._repr_html_()


def test_it_resumes_as_if_it_had_never_stopped(tmp_path):
    file, calls = tmp_path / "runs.jsonl", []

    def counted(design):
        calls.append(design)
        return line(design)

    optimise(counted, budget=6, file=file, margin=1)
    with file.open("a") as cut_short:
        cut_short.write('{"design":{"cen')
    resumed = optimise(counted, budget=8, file=file, margin=1)
    assert calls == [run.design for run in resumed.runs]
    assert calls == [run.design for run in optimise(budget=8, margin=1).runs]
    narrower = optimise(parameters=BOX | {"centre": (550, 650)}, budget=8, file=file)
    assert narrower.design["centre"] <= 650


def test_failed_runs_named_responses_and_own_axes_are_taken():
    def simulate(design):
        if design["width"] > 150:
            return None
        return AXIS[::-1], {"T": 1 - line(design)[::-1], "R": line(design)[::-1]}

    best = optimise(simulate, bands=[band.changed(response="R") for band in BANDS], axis=None)
    assert best.met
    assert any(run.spectrum is None for run in best.runs)


def test_a_spike_between_the_modelled_points_breaks_a_band():
    spike = np.where(np.arange(1001) == 333, 1.0, 0)
    bands, axis = [Band(start=0, end=1, max=0.5)], np.linspace(0, 1, 1001)
    assert optimise(lambda _: spike, bands=bands, budget=6, axis=axis).margin == -0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": None}, "axis: Give it, or"),
        ({"axis": AXIS[::2]}, "41 values for 21 points"),
        ({"simulate": lambda design: 1j * line(design)}, "complex values"),
        ({"axis": AXIS + 1, "simulate": None}, "bands[1]: The axis runs from 501"),
        ({"simulate": lambda _: np.nan, "budget": 2}, "None of the 2 runs"),
        ({"bands": [BANDS[0].changed(response="R")]}, "no such response"),
        ({"grid": {"w": 1}}, "'w' is not a parameter"),
        ({"constraints": [{"weights": {"width": 1}, "minimum": 300}]}, "No design within"),
        ({"budget": 0}, "budget: Give a number of at least 1"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(LightloomError) as refusal:
        optimise(**options)
    assert message in refusal.value.describe()


@pytest.mark.parametrize("content", ["my notes", "a,b\n1,2\n", '{"design":{"w":1}}\n'])
def test_another_file_is_left_as_it_is(tmp_path, content):
    (file := tmp_path / "runs.jsonl").write_text(content)
    with pytest.raises(LightloomError, match="Give another"):
        optimise(file=file)
    assert file.read_text() == content


def test_the_gradient_of_the_fit_is_that_of_its_loss():
    random, logs = np.random.default_rng(0), np.log([0.4, 0.9, 1e-2])
    runs = random.random((9, 2)), random.normal(size=(9, 5))
    by_steps = approx_fprime(logs, lambda logs: _negative_log_posterior(logs, *runs)[0])
    np.testing.assert_allclose(_negative_log_posterior(logs, *runs)[1], by_steps, rtol=1e-4)
