import numpy as np
import pytest

from lightloom.client import Client, JobFailedError


def test_waiting_shows_a_bar_and_outlasts_an_outage(capsys, gate):
    with Client(on_warning=lambda _: None) as client:
        job = client.generate("absorber", 2, idempotency_key="once")
        assert client.generate("absorber", 2, idempotency_key="once").id == job.id
        gate.refusals = [(502, None), (503, 0)]
        assert (job.wait(60).samples, gate.refusals) == (2, [])
    assert "generate 100%" in capsys.readouterr().err


def test_a_job_outlives_a_timeout_until_it_is_cancelled(loom, gate):
    job = loom.generate("absorber", 2000)
    gate.refusals = [(429, 30)]  # Longer than the caller will wait.
    with pytest.raises(TimeoutError, match=job.id):
        job.wait(0.01)
    gate.refusals = []
    assert loom.jobs.get(job.id).cancel().state == "cancelled"
    with pytest.raises(JobFailedError, match="was cancelled"):
        job.wait(60)
    assert job.id in [each.id for each in loom.jobs.list(state="cancelled", kind="generate")]


def test_the_warnings_of_a_result_are_told():
    told, body = [], {"requests": [{"geometry": [[0.8] * 9], "pattern_step_deg": 45}]}
    with Client(progress=False, on_warning=told.append) as client:
        result = client.jobs.submit("solve", name="far-fields/batch", body=body).wait(60)
    assert result["results"][0]["warnings"][-1] == told[-1]


def test_a_designed_layout_gives_its_far_field_and_its_mask(loom, tmp_path):
    layout = loom.design_array(elements=(3, 4), steps=2, starts=1).wait(60)
    again = loom.far_field(layout.geometry, engine="solver")
    np.testing.assert_allclose(again.amplitude_um, layout.far_field.amplitude_um, atol=1e-3)
    assert layout.geometry.shape == (3, 4)
    assert loom.download(layout.gds, tmp_path / "a.gds").read_bytes()[:4] == b"\0\6\0\2"
