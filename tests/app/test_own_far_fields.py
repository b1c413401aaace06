import io

import numpy as np
import pytest

from tests.app.test_own_sweeps import problem_of, train, upload
from tests.helpers import answer, download, mare, refusal


def patterns_file(rows, scale):
    content = io.BytesIO()
    geometry = rows["geometry"][:, 0].repeat(5, 1).repeat(5, 2).astype(np.float32)
    np.savez(content, geometry=geometry, amplitude=scale * rows["amplitude"])
    return content.getvalue()


def test_the_physics_network_learns_amplitudes_on_any_scale(client, arrays):
    rows = download(client, arrays)
    dataset = upload(client, patterns_file(rows, 2e-7), filename="e.npz", problem="spheres-si")
    assert (dataset["amplitude_scale"], dataset["warnings"]) == (pytest.approx(2e-7, rel=1e-3), [])
    result = train(client, dataset, recipe={"steps": 40})
    assert client.get(f"/v1/models/{result['model']}").json()["architecture"]["name"] == "physics"
    assert result["scores"]["mare"] < 0.25
    unlike = upload(client, patterns_file(rows, 1), filename="e.npz", problem="spheres-si-30deg")
    assert "differs from the solver" in unlike["warnings"][0]


def test_the_resnet_learns_amplitudes_of_no_known_problem(client, arrays):
    rows = download(client, arrays)
    dataset = upload(client, patterns_file(rows, 1e4), filename="e.npz")
    assert [problem_of(client, dataset)[name] for name in ("blocks", "block")] == [[10, 10], 5]
    model = train(client, dataset, network={"channels": [4]}, recipe={"epochs": 2})["model"]
    body = {"model": model, "geometry": rows["geometry"][0].clip(0.46, 1.09).tolist(), "block": 5}
    found = answer(client, "/v1/far-fields", **body)
    assert mare(found["amplitude_um"], 1e4 * rows["amplitude"][0]) < 1
    assert "has no solver" in refusal(client, "/v1/far-fields", **body, engine="solver")
    assert "Use `resnet`" in refusal(
        client, "/v1/jobs", kind="train", dataset=dataset["id"], architecture="physics"
    )
