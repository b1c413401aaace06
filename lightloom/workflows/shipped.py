"""Rebuild a shipped model from nothing."""

from pathlib import Path

from lightloom.domain.builtin import PROBLEMS
from lightloom.domain.cards import ModelCard
from lightloom.domain.errors import NotFoundError
from lightloom.models.files import write_model
from lightloom.workflows.batches import Progress
from lightloom.workflows.generation import generate
from lightloom.workflows.training import train

SAMPLES = {"absorber": 40_000, "spheres-si": 20_000}
# A seed that nobody types by chance, so that users' datasets are new to these models.
SEED = 914_702_653


def rebuild(model_id: str, folder: Path, device: str, progress: Progress) -> ModelCard:
    """Simulate the model's dataset, train on it, and write the weights and the card."""
    if model_id not in SAMPLES:
        raise NotFoundError(f"{model_id!r} is not a shipped model. Use {' or '.join(SAMPLES)}.")
    folder.mkdir(parents=True, exist_ok=True)  # Fail now rather than after the work.
    samples = generate(
        PROBLEMS[model_id],
        range(SAMPLES[model_id]),
        seed=SEED,
        device=device,
        progress=lambda share: progress(share / 2),
    )
    model = train(
        samples,
        model_id,
        seed=SEED,
        device=device,
        progress=lambda share: progress(0.5 + share / 2),
    )
    write_model(folder, model.card, model.network.state_dict())
    return model.card
