import io
import threading

import numpy as np
import pytest
import safetensors.numpy
from matplotlib.image import imread

from lightloom.exporting.figures.studies import draw_figure
from lightloom.studies.contract.transfer import TransferStudyJob
from lightloom.studies.learning_curves import CurveFit, confidence_interval, data_reduction
from lightloom.worker.attempt import Attempt
from tests.helpers import answer, download, make, mare, new_dataset, refusal, run_job, work

TINY_RESNET = {"architecture": "resnet", "network": {"channels": [4, 8], "stride": 2}}
TOY = {"sizes": [20, 22], "repeats": 2, "test_samples": 2, "seed": 3}
TOY["recipe"] = {"steps": 2, "learning_rate": 3e-4}


@pytest.fixture(scope="module")
def study(client):
    problems = ["crosses-al", "spheres-pec", "spheres-si-tm"]
    return run_job(client, kind="transfer-study", problems=problems, **TOY)


def test_the_default_resnet_has_the_papers_layers(client, arrays):
    request = {
        "dataset": arrays,
        "architecture": "resnet",
        "recipe": {"seconds": 1e-9, "batch_size": 2},
    }
    model = make(client, "model", kind="train", **request)
    content = client.get(f"/v1/models/{model}/download").content
    kernels = [each.shape for each in safetensors.numpy.load(content).values() if each.ndim == 4]
    assert (64, 1, 7, 7) in kernels
    assert sorted(k[0] for k in kernels if k[-1] == 3) == [64] * 4 + [128] * 4 + [256] * 4
    assert client.post("/v1/models", files={"file": content}).status_code == 201


def test_a_resnet_learns_and_answers(client, arrays):
    job = run_job(client, kind="train", dataset=arrays, **TINY_RESNET, recipe={"epochs": 40})
    losses = job["losses"]["field"]["training"]
    assert losses[-1] < 0.8 * losses[0]
    rows = download(client, arrays)
    body = {"geometry": rows["geometry"][0].tolist(), "block": 5, "model": job["result"]["model"]}
    forced = answer(client, "/v1/far-fields", **body, engine="surrogate")
    assert mare(forced["amplitude_um"], rows["amplitude"][0]) < 0.8
    assert answer(client, "/v1/far-fields", **body)["engine"] == "solver"


def test_a_model_learns_a_higher_order_from_its_far_fields(client):
    dataset = new_dataset(client, "spheres-si", samples=20, seed=2, multipole_order=2)
    request = {"model": "spheres-si", "dataset": dataset, "compare_scratch": False}
    model = make(client, "model", kind="finetune", **request, recipe={"epochs": 2})
    rows = download(client, dataset)
    body = {"geometry": rows["geometry"][0].tolist(), "block": 5, "model": model}
    solved = answer(client, "/v1/far-fields", **body, engine="solver")
    assert solved["multipole_order"] == 2
    assert mare(solved["amplitude_um"], rows["amplitude"][0]) < 1e-4
    content = client.get(f"/v1/datasets/{dataset}/download").content
    assert client.post("/v1/datasets", files={"file": content}).json()["multipole_order"] == 2


def test_a_transfer_study_compares_the_schemes(client, study):
    task = study["result"]["tasks"]["spheres-pec"]
    for scheme in ("transfer", "scratch"):
        first = task[scheme]["results"][0]
        assert (first["samples"], len(set(first["mares"]))) == (20, 2)
        assert first["interval"][0] < first["mean"] < first["interval"][1]
    size, ratio = task["error_ratios"][0]
    means = [task[scheme]["results"][0]["mean"] for scheme in ("transfer", "scratch")]
    assert (size, ratio["value"]) == pytest.approx((20, means[0] / means[1]))
    assert (ratio["extrapolated"], task["error_ratio"]["extrapolated"]) == (False, True)
    for link in study["result"]["figures"].values():
        assert client.get(link).content.startswith(b"\x89PNG")


def test_the_legend_fits_a_figure_of_one_problem(study):
    result = study["result"] | {"tasks": {"spheres-pec": study["result"]["tasks"]["spheres-pec"]}}
    picture = imread(io.BytesIO(draw_figure("transfer-study", result, "fig4a")))
    assert picture[:, :2].min() == 1  # Nothing runs off the left edge.


def test_the_papers_protocol_survives_a_stop_and_a_diverging_rate(client):
    grid = {"learning_rates": [1e30, 1e-3], "weight_decays": [0.01, 0], "base_samples": 20}
    request = {"preset": "paper", "problems": ["crosses-al"], **TINY_RESNET, **TOY, **grid}
    job_id = answer(client, "/v1/jobs", kind="transfer-study", **request)["id"]
    store, stopping = client.app.state.services.store, threading.Event()
    for _ in range(5):
        Attempt(store, store.leases.claim(job_id, "first"), "cpu", stopping).run()
    stopping.set()
    Attempt(store, store.leases.claim(job_id, "first"), "cpu", stopping).run()
    result = work(client, job_id)["result"]
    chosen = result["tasks"]["crosses-al"]["scratch"]["results"]
    assert [each["learning_rate"] for each in chosen] == [1e-3, 1e-3]
    assert client.get(f"/v1/models/{result['model']}").json()["architecture"]["name"] == "resnet"


def test_the_paper_preset_is_the_full_protocol():
    paper = TransferStudyJob(kind="transfer-study", preset="paper")
    assert (len(paper.sizes), max(paper.sizes), len(paper.grid), paper.repeats) == (
        23,
        50_000,
        16,
        5,
    )


def test_a_similarity_study_sets_distances_beside_gains(client, study):
    problems = list(study["result"]["tasks"])
    result = run_job(client, kind="similarity-study", problems=problems, samples=4)["result"]
    distances = {name: each["distance"] for name, each in result["clusters"].items()}
    assert distances["spheres-si"] == 0 < distances["spheres-si-tm"] < distances["crosses-al"]
    assert result["transfer_study"] == study["id"]
    gains = [result["clusters"][name]["error_ratio"] for name in problems]
    assert gains == [study["result"]["tasks"][name]["error_ratio"] for name in problems]
    assert result["correlations"]["error_ratio"]["problems"] == 3
    assert client.get(result["figures"]["fig6"]).content.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"kind": "transfer-study", "problems": ["absorber"]}, "problems[0]: absorber is not"),
        ({"kind": "transfer-study", "model": "spheres-si", "architecture": "resnet"}, "is physics"),
        ({"kind": "transfer-study", "sizes": [5]}, "sizes"),
        ({"kind": "similarity-study", "base": "absorber"}, "base: absorber is not"),
        (
            {"kind": "generate", "problem": "crosses-al", "samples": 5, "multipole_order": 2},
            "dipoles",
        ),
    ],
)
def test_bad_settings_are_refused_at_once(client, request_, expected):
    assert expected in refusal(client, "/v1/jobs", **request_)


def test_the_fit_reads_off_a_power_law():
    sizes = np.array([100, 300, 1000, 3000, 10_000])
    transfer, scratch = (CurveFit(sizes, scale / np.sqrt(sizes)) for scale in (1, 2))
    inside, outside = transfer.size_for(0.03), transfer.size_for(0.5)
    assert (inside.value, inside.extrapolated) == (pytest.approx(1111, rel=5e-3), False)
    assert (outside.value, outside.extrapolated) == (pytest.approx(4), True)
    assert data_reduction(transfer, scratch, 0.03).value == pytest.approx(0.75, abs=2e-3)
    assert CurveFit([100, 300], [0.1, 0.2]).size_for(0.03).value is None


def test_an_interval_holds_the_mean_19_times_in_20():
    draws = np.random.default_rng(0).normal(size=(2000, 3))
    assert np.mean(
        [low < 0 < high for low, high in map(confidence_interval, draws)]
    ) == pytest.approx(0.95, abs=0.015)
