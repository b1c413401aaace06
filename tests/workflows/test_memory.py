import pytest

from lightloom.domain.builtin import PROBLEMS
from lightloom.domain.cards import ModelCard
from lightloom.domain.errors import InvalidInputError
from lightloom.workflows.learning import memory
from lightloom.workflows.learning.drafts import choose_architecture
from lightloom.workflows.networks.building import build_model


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
