"""Train an ensemble, and let it supply the rows that the smaller networks learn from."""

import numpy as np
import torch
from torch import Tensor

from lightloom.design.sampling import covering_points
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.trainer import Trainer
from lightloom.models.recipes import Recipe
from lightloom.models.training import Rows
from lightloom.problems.datasets import Samples

BATCH_VALUES, RATE, DECAY = 512, 1e-2, 0.1
STEPS_PER_EPOCH = 100
EPOCH_VALUES = STEPS_PER_EPOCH * BATCH_VALUES
# Training passes this often over every value, within a range of steps. Each stage takes a share.
PASSES, FEWEST_STEPS, MOST_STEPS = 60, 1000, 12_000
STEP_SHARES = {"parent": 0.4, "ensemble": 0.6, "ensemble_on_all": 0.6}
VALIDATED_ROWS = 64
SKETCH_ROWS, VALIDATED_SKETCHES, ROWS_PER_REPORT = 4096, 128, 256


def train_ensemble(
    model: SpectralModel, stage: str, training: Samples, validation: Samples, trainer: Trainer
) -> None:
    """Each step draws its own pairs of a row and a point, so an epoch is a set number of them."""
    ensemble, device = model.ensemble, trainer.device
    points, channels = _rows(model, training, device)
    checked_points, checked = _rows(model, validation.take(slice(VALIDATED_ROWS)), device)
    every_column = torch.arange(len(model.axis), device=device)

    def loss(batch: Tensor) -> Tensor:
        if not ensemble.training:
            return (ensemble.spectra(checked_points, every_column).mean(0) - checked).abs().mean()
        rows, columns = (torch.randint_like(batch, len(each)) for each in (points, every_column))
        return (ensemble.values(points[rows], columns) - channels[rows, :, columns]).abs().mean()

    values = model.card.samples * len(model.axis)
    steps = np.clip(PASSES * values // BATCH_VALUES, FEWEST_STEPS, MOST_STEPS)
    epochs = round(STEP_SHARES[stage] * steps / STEPS_PER_EPOCH)
    recipe = Recipe(
        epochs=epochs,
        batch_size=BATCH_VALUES,
        learning_rate=RATE,
        weight_decay=DECAY,
        patience=epochs,
    )
    epoch = torch.zeros(EPOCH_VALUES, dtype=torch.long)  # Only its length matters.
    trainer.fit(stage, ensemble, loss, [epoch], [epoch[:1]], recipe)


@torch.no_grad()
def ensemble_sketches(model: SpectralModel, trainer: Trainer) -> tuple[Rows, Rows]:
    """Return rows for training and for validation, from the ensemble's mean all over the region."""
    points = torch.tensor(covering_points(model.open_region, SKETCH_ROWS, trainer.seed)).float()
    columns, parts = torch.from_numpy(model.sketched), []
    for part in points.split(ROWS_PER_REPORT):
        trainer.monitor.progress(0)
        parts.append(model.ensemble.spectra(part, columns).mean(0).flatten(1))
    rows = points, torch.cat(parts)
    return [x[VALIDATED_SKETCHES:] for x in rows], [x[:VALIDATED_SKETCHES] for x in rows]


def _rows(model: SpectralModel, samples: Samples, device: str) -> Rows:
    channels = model.channels.encode(samples.responses.astype(np.float64)).astype(np.float32)
    return model.points(samples.designs).to(device), torch.from_numpy(channels).to(device)
