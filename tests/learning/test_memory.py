import subprocess
import sys

import pytest

from lightloom.catalog.lookup import Catalog
from lightloom.jobs.kinds import REQUEST, plan_job
from lightloom.learning import memory
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import build_model
from lightloom.models.cards import ModelCard
from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.errors import InvalidInputError
from tests.learning import peak_memory


@pytest.mark.parametrize(
    ("problem_id", "name", "changes"),
    [
        ("absorber", "mixture", {"members": 0, "autoencoder": True}),
        ("absorber", "mixture", {"members": 8, "member_widths": [256] * 3}),
        ("spheres-si", "physics", {"width": 64}),
        ("spheres-si", "resnet", {"channels": [32, 64, 64], "stride": 2}),
    ],
)
def test_the_limit_counts_the_weights_that_a_model_has(monkeypatch, problem_id, name, changes):
    problem = PROBLEMS[problem_id]
    architecture = choose_architecture(problem, 100, name, changes)
    facts = {"id": "", "seed": 0, "dataset": "", "dataset_seed": 0, "samples": 100}
    network = build_model(ModelCard(problem=problem, architecture=architecture, **facts)).network
    weights = sum(each.numel() for each in network.state_dict().values())
    monkeypatch.setattr(memory, "MAX_WEIGHTS", round(1.05 * weights))
    memory.check_weights(problem, architecture, 100)
    monkeypatch.setattr(memory, "MAX_WEIGHTS", round(0.95 * weights))
    with pytest.raises(InvalidInputError, match="narrower"):
        memory.check_weights(problem, architecture, 100)


@pytest.mark.skipif(sys.platform != "linux", reason="The peak is read from /proc.")
def test_the_estimate_is_a_little_above_a_measured_peak(pytestconfig):
    command = [sys.executable, "-m", peak_memory.__name__]
    output = subprocess.check_output(command, cwd=pytestconfig.rootpath, timeout=120)
    measured, foreseen = map(int, output.split())
    assert measured < foreseen < 2 * measured


def test_the_default_studies_fit_a_small_worker(client, monkeypatch):
    store = client.app.state.services.store
    monkeypatch.setattr(store.workers, "least_memory_bytes", lambda: 2**31)
    for kind in ("component-study", "transfer-study", "similarity-study"):
        plan_job(Catalog(store), REQUEST.validate_python({"kind": kind}))
