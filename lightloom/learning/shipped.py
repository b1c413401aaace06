"""Rebuild a shipped model. The paper's target tasks are fine-tuned from the shipped base."""

from pathlib import Path

from lightloom.compute.monitor import Monitor
from lightloom.compute.plans import Progress
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import build_model
from lightloom.learning.generation import generate
from lightloom.learning.splits import split_samples
from lightloom.learning.training import train
from lightloom.models.cards import ModelCard
from lightloom.models.files import read_shipped, write_shipped
from lightloom.problems.builtin import PROBLEMS, SPHERES_SI, TARGET_TASKS
from lightloom.problems.errors import NotFoundError

SAMPLES = {
    "absorber": 40_000,
    "spheres-si": 20_000,
    "spheres-si-0deg": 6000,
    "spheres-si-30deg": 6000,
    "spheres-si-tm": 2000,
    "spheres-pec": 2000,
    "crosses-al": 2000,
}
# A seed that nobody types by chance, so that users' datasets are new to these models.
SEED = 914_702_653


def rebuild(model_id: str, folder: Path, device: str, progress: Progress) -> ModelCard:
    """Simulate the model's dataset, train on it, and write the weights and the card."""
    if model_id not in SAMPLES:
        raise NotFoundError(f"{model_id!r} is not shipped. Use one of {', '.join(SAMPLES)}.")
    folder.mkdir(parents=True, exist_ok=True)  # Fail now rather than after the work.
    problem, monitor = PROBLEMS[model_id], Monitor(progress)
    rows = range(SAMPLES[model_id])
    samples = generate(
        problem, rows, seed=SEED, device=device, progress=monitor.part(0, 2).progress
    )
    parent = build_model(*read_shipped(SPHERES_SI.id)) if problem in TARGET_TASKS else None
    card = ModelCard(
        id=model_id,
        problem=problem,
        architecture=choose_architecture(problem, len(samples), None, {}),
        seed=SEED,
        parent=parent.card.id if parent else None,
        dataset=model_id,
        dataset_seed=SEED,
        samples=len(samples),
    )
    model = train(
        card, split_samples(samples, SEED), parent, device=device, monitor=monitor.part(1, 2)
    )
    write_shipped(folder, model.card, model.network.state_dict())
    return model.card
