"""What a model with an ensemble learns.

The ensemble learns the training rows, and is scored. With so few rows none can be spared, so it
then goes on to learn them all. Last, it supplies as many rows as the other networks need.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from lightloom.design.matching import Forward
from lightloom.design.sampling import covering_points
from lightloom.learning.lessons import Lesson, Stage, Teacher
from lightloom.learning.spectral_lessons import (
    spectral_lesson,
    spectral_rows,
    spectrum_scores,
)
from lightloom.learning.spectral_model import SpectralModel
from lightloom.models.checkpoints import Run
from lightloom.models.recipes import Recipe
from lightloom.models.training import Rows
from lightloom.problems.datasets import Samples

BATCH_VALUES, RATE, DECAY = 512, 1e-2, 0.1
FEWEST_STEPS, MOST_STEPS, PASSES = 1000, 12_000, 60
STEPS_PER_EPOCH = 100
EPOCH_VALUES = STEPS_PER_EPOCH * BATCH_VALUES
VALIDATED_ROWS, MADE_VALIDATED = 64, 128
PARENT_ROWS, SKETCH_ROWS, ROWS_PER_REPORT = 2000, 4096, 256
SKETCH_EPOCHS = {"surrogate": 40, "autoencoder": 10, "mixture": 15}


def ensemble_lesson(model: SpectralModel, samples: Samples, parent: Forward | None) -> Lesson:
    """With a `parent` whose weights do not fit, the ensemble first learns that parent's spectra."""
    model.network.get_buffer("runs").copy_(torch.from_numpy(samples.designs))
    rows = spectral_rows(model, samples)
    pairs = len(samples) * len(model.problem.axis)
    steps = np.clip(PASSES * pairs // BATCH_VALUES, FEWEST_STEPS, MOST_STEPS)

    def stage(source: Callable[[Teacher], Teacher], share: float) -> Stage:
        epochs = round(share * steps / STEPS_PER_EPOCH)
        recipe = Recipe(
            epochs=epochs,
            batch_size=BATCH_VALUES,
            learning_rate=RATE,
            weight_decay=DECAY,
            patience=epochs,
        )
        return Stage(lambda teacher: _teach(model, source(teacher)), lambda _: recipe, EPOCH_VALUES)

    def parents_rows(forward: Forward, teacher: Teacher) -> Teacher:
        points = covering_points(model.open_region, PARENT_ROWS, teacher.seed)
        return _with_rows(teacher, [torch.tensor(x).float() for x in (points, forward(points))])

    def all_rows(teacher: Teacher) -> Teacher:
        everything = [each.to(teacher.training[0].device) for each in rows]
        return replace(teacher, training=everything, validation=everything)

    sketch_rows: list[Tensor] = []

    def sketching(name: str, own: Stage) -> Stage:
        def teach(teacher: Teacher) -> Run:
            sketch_rows[:] = sketch_rows or _sketch_rows(model, teacher)
            return own.teach(_with_rows(teacher, sketch_rows))

        epochs = {"epochs": SKETCH_EPOCHS[name], "patience": SKETCH_EPOCHS[name]}
        return Stage(
            teach, lambda _: own.recipe(SKETCH_ROWS).model_copy(update=epochs), SKETCH_ROWS
        )

    sketch = spectral_lesson(model, samples, is_inherited=False)
    first = {"parent": stage(partial(parents_rows, parent), 0.4)} if parent else {}
    return Lesson(
        rows,
        stages=first | {"ensemble": stage(lambda teacher: teacher, 0.6)},
        scores=partial(_scores, model),
        facts=sketch.facts,
        finishing={
            "ensemble_on_all": stage(all_rows, 0.6),
            **{name: sketching(name, each) for name, each in sketch.stages.items()},
        },
    )


@torch.no_grad()
def _sketch_rows(model: SpectralModel, teacher: Teacher) -> Rows:
    points = covering_points(model.open_region, SKETCH_ROWS, teacher.seed)
    inputs, spectra = torch.tensor(points, device=teacher.training[0].device).float(), []
    for part in inputs.split(ROWS_PER_REPORT):
        teacher.monitor.progress(0)
        spectra.append(model.members(part, model.sketched).mean(0))
    return [inputs, torch.cat(spectra)]


def _with_rows(teacher: Teacher, rows: Rows) -> Teacher:
    rows = [each.to(teacher.training[0].device) for each in rows]
    training, validation = (
        [x[at] for x in rows] for at in (slice(MADE_VALIDATED, None), slice(MADE_VALIDATED))
    )
    return replace(teacher, training=training, validation=validation)


def _teach(model: SpectralModel, teacher: Teacher) -> Run:
    """Each step draws its own pairs of a row and a point, so an epoch is a set number of them."""
    count, (points, spectra) = len(model.problem.axis), teacher.training
    values, network = spectra.view(len(spectra), -1, count), model.network.get_submodule("ensemble")
    checked_points, checked = (each[:VALIDATED_ROWS] for each in teacher.validation)

    def loss(slots: Tensor) -> Tensor:
        if not network.training:
            return (model.members(checked_points).mean(0) - checked).abs().mean() / model.span
        rows, columns = (torch.randint_like(slots, size) for size in (len(points), count))
        errors = model.member_values(points[rows], columns) - values[rows, :, columns]
        return errors.abs().mean() / model.span

    slots = torch.zeros(EPOCH_VALUES, dtype=torch.long, device=points.device)
    return replace(teacher, training=[slots], validation=[slots[:1]]).fit(network, loss)


@torch.no_grad()
def _scores(model: SpectralModel, held_out: Rows, training: Rows) -> dict[str, float]:
    members = model.members(held_out[0]).double()
    scores = spectrum_scores(members.mean(0), held_out, training)
    spread = float(members.var(0).mean().sqrt())
    return scores | {"error_over_spread": scores["surrogate_mse"] ** 0.5 / (spread or 1)}
