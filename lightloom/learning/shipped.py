"""Rebuild a shipped model.

The paper's target tasks are fine-tuned from the shipped base. A cell is first learnt from many
samples on a coarse mesh, and then fine-tuned on a few that have converged.
"""

from pathlib import Path

from lightloom.compute.monitor import Monitor
from lightloom.compute.plans import Progress
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import Model, build_model
from lightloom.learning.generation import CONVERGED, Mesh, generate
from lightloom.learning.splits import split_samples
from lightloom.learning.training import train
from lightloom.models.cards import ModelCard
from lightloom.models.files import read_shipped, write_shipped
from lightloom.problems.builtin import DISC_ABSORBER, PROBLEMS, SPHERES_SI, TARGET_TASKS
from lightloom.problems.errors import NotFoundError

SAMPLES = {
    "absorber": 40_000,
    "disc-absorber": 100,
    "spheres-si": 20_000,
    "spheres-si-0deg": 6000,
    "spheres-si-30deg": 6000,
    "spheres-si-tm": 2000,
    "spheres-pec": 2000,
    "crosses-al": 2000,
}
COARSE_SAMPLES, COARSE_MESH = 600, Mesh(level=0)
# A seed that nobody types by chance, so that users' datasets are new to these models.
SEED = 914_702_653


def rebuild(model_id: str, folder: Path, device: str, progress: Progress) -> ModelCard:
    """Simulate the model's dataset, train on it, and write the weights and the card."""
    if model_id not in SAMPLES:
        raise NotFoundError(f"{model_id!r} is not shipped. Use one of {', '.join(SAMPLES)}.")
    folder.mkdir(parents=True, exist_ok=True)  # Fail now rather than after the work.
    monitor, parent = Monitor(progress), None
    if PROBLEMS[model_id] in TARGET_TASKS:
        parent = build_model(*read_shipped(SPHERES_SI.id))
    elif model_id == DISC_ABSORBER.id:
        # Another seed, so that the designs that are held out later are new to the parent.
        card = _card(model_id, COARSE_SAMPLES, SEED + 1, None).changed(id=f"{model_id}-coarse")
        parent = _learn(card, COARSE_MESH, None, device, monitor.part(0, 2))
        monitor = monitor.part(1, 2)
    card = _card(model_id, SAMPLES[model_id], SEED, parent)
    model = _learn(card, CONVERGED, parent, device, monitor)
    write_shipped(folder, model.card, model.network.state_dict())
    return model.card


def _card(model_id: str, samples: int, seed: int, parent: Model | None) -> ModelCard:
    return ModelCard(
        id=model_id,
        problem=PROBLEMS[model_id],
        architecture=choose_architecture(PROBLEMS[model_id], samples, None, {}),
        seed=seed,
        parent=parent.card.id if parent else None,
        dataset=model_id,
        dataset_seed=seed,
        samples=samples,
    )


def _learn(
    card: ModelCard, mesh: Mesh, parent: Model | None, device: str, monitor: Monitor
) -> Model:
    rows, seed, progress = range(card.samples), card.dataset_seed, monitor.part(0, 2).progress
    simulated = generate(card.problem, rows, seed=seed, mesh=mesh, device=device, progress=progress)
    splits = split_samples(simulated.samples, seed)
    return train(card, splits, parent, device=device, monitor=monitor.part(1, 2))
