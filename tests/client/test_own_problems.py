"""Typed problems, answers in a notebook, work that becomes a job, and a private service."""

import httpx
import numpy as np
import pytest

from lightloom.app import inference
from lightloom.client import (
    AxisRange,
    Band,
    Client,
    ConstantMaterial,
    Layer,
    Observation,
    Parameter,
    PeriodicDefinition,
    PeriodicSetup,
    local,
)
from lightloom.client.connection import Connection

NAME = "<b>$r$"
COATING = PeriodicDefinition(
    parameters=[Parameter(name="t", low=50, high=200)],
    axis=AxisRange(start=500, stop=700, points=21),
    simulator=PeriodicSetup(
        layers=[Layer(shape="film", material=ConstantMaterial(n=1.5), thickness_nm="t")],
        substrate=ConstantMaterial(n=2.25),
        observe={
            NAME: Observation(quantity="reflectance"),
            "phase": Observation(quantity="reflection_phase"),
        },
    ),
)
DARK = [Band(start=600, end=600, max=1e-3, response=NAME)]


def solve_jobs(loom):
    return len(loom.jobs.list(kind="solve"))


def test_a_typed_problem_gives_the_quarter_wave_coating_and_shows_it(loom):
    proposal = loom.design(problem=COATING, bands=DARK, top_k=1)
    assert proposal.candidates[0].design["t"] == pytest.approx(100, abs=1)
    spectrum = loom.spectrum({"t": 90}, **proposal.source, bands=DARK)
    for answer in (proposal, spectrum):
        assert "&lt;b&gt;$r$" in answer._repr_html_()
        figure = answer.plot()
        assert "reflection phase (deg)" in figure.axes[1].get_ylabel()
        # The phase passes 180° here, and no line may join its two ends.
        assert np.nanmax(np.abs(np.diff(figure.axes[1].lines[0].get_ydata()))) < 180
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_what_the_route_cannot_take_runs_as_a_job(loom, monkeypatch):
    asked = {"design": {"t": 100}, "problem": COATING, "bands": DARK, "draws": 100}
    errors, before = {"t": {"absolute": 5}}, solve_jobs(loom)
    on_route = loom.fabrication_yield(**asked, errors=errors)
    monkeypatch.setattr(inference, "MAX_SECONDS", 0)
    assert loom.fabrication_yield(**asked, errors=errors).share == on_route.share
    assert solve_jobs(loom) == before + 1


def test_a_search_that_ran_out_of_time_goes_on_from_its_best_designs(loom, monkeypatch):
    post, bodies = Connection.post, []

    def cut_short(connection, kind, path, body, **options):
        bodies.append(body)
        answer = post(connection, kind, path, body, **options)
        return answer.model_copy(update={"stopped": "time"}) if "designs" in path else answer

    monkeypatch.setattr(Connection, "post", cut_short)
    asked = {"problem": COATING, "bands": [DARK[0].changed(max=None, min=0.9)], "top_k": 1}
    limited = loom.design(**asked, seconds=19)
    assert (limited.stopped, len(bodies)) == ("time", 1)
    assert loom.design(**asked).stopped == "converged"
    assert bodies[-1]["body"]["start"] == [pytest.approx(limited.candidates[0].design)]


def test_a_private_service_has_its_own_key_and_ends_with_its_owner(monkeypatch):
    monkeypatch.setenv("LIGHTLOOM_DATABASE_URL", "not-a-database")
    processes, popen = [], local.subprocess.Popen
    monkeypatch.setattr(
        local.subprocess,
        "Popen",
        lambda *args, **options: processes.append(popen(*args, **options)) or processes[-1],
    )
    with Client.local(workers=0) as client:
        assert client.far_field([[0.8]]).elements == (1, 1)
        assert httpx.get(f"{client.url}/v1/models", trust_env=False).status_code == 401
        processes[0].stdin.close()  # As the system does when the owner dies.
        assert processes[0].wait(120) == 0
