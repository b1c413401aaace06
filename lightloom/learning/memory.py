"""Foresee the memory that training takes, so that too large a job is refused when it is posted.

The networks are built and run on torch's meta device, where tensors have shapes but no storage.
The estimates are from one to about two times the measured peak.
"""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks

from lightloom.learning.array_training import ROWS_AT_ONCE
from lightloom.learning.ensemble import VALUES_AT_ONCE
from lightloom.learning.ensemble_training import EPOCH_VALUES
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.splits import HELD_OUT_SHARE, MOST_HELD_OUT
from lightloom.models.array import COMPONENTS, PhysicsNetwork
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import (
    Architecture,
    PhysicsArchitecture,
    RecipeChanges,
    ResNetArchitecture,
    SpectralArchitecture,
)
from lightloom.models.resnet import ResNet
from lightloom.models.soap import starting_state
from lightloom.models.training import EVALUATION_ROWS
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.values import Indices
from lightloom.storage.workers import Workers

MAX_WEIGHTS = 60_000_000  # So that the model's file is small enough to upload.
DEFAULT_BATCH = {"spectral": 1024, "array": 32}  # The largest of any default recipe.
# Rows are read in shards, joined and split. Spectra are then encoded and standardised too.
LAYOUT_COPIES, SPECTRUM_COPIES = 3, 6
SCORED_COPIES = 24  # Of held-out values: several kinds of error, in double precision.
# Weights have a gradient, a best copy and their copies in a checkpoint. Fine-tuning also holds the
# parent, and its own result while it trains from scratch.
WEIGHT_COPIES = 12
OPTIMIZER_COPIES = 4  # Writing a checkpoint, and a sweep of K that holds its best run.
# A step holds what is kept for the gradients, and those. Validation holds only a few layers.
STEP_COPIES, VALIDATED_LAYERS = 2, 4


def check_weights(problem: Problem, architecture: Architecture, rows: int) -> None:
    """Refuse a model that is too large, before anything builds it."""
    networks = _meta_networks(problem, architecture, rows)[0]
    if (weights := sum(each.numel() for each in networks.state_dict().values())) > MAX_WEIGHTS:
        raise InvalidInputError(
            f"This has about {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Use fewer or narrower layers.",
            "network",
        )


def check_training(
    workers: Workers,
    problem: Problem,
    architecture: Architecture,
    rows: int,
    *recipes: RecipeChanges,
    tested: int = 0,
) -> None:
    """`tested` counts the held-out rows, where they are not the usual share."""
    check_weights(problem, architecture, rows)
    batch = max(each.batch_size or DEFAULT_BATCH[problem.family] for each in recipes)
    remedy = "Use a smaller `batch_size`, a smaller network or fewer samples."
    workers.check_memory(
        training_bytes(problem, architecture, rows, batch, tested), remedy, "recipe"
    )


def training_bytes(
    problem: Problem, architecture: Architecture, rows: int, batch: int, tested: int = 0
) -> int:
    networks, inputs = _meta_networks(problem, architecture, rows)
    held_out = max(tested, min(round(HELD_OUT_SHARE * rows), MOST_HELD_OUT))
    epoch_rows, validated = rows, min(max(held_out, ROWS_AT_ONCE), EVALUATION_ROWS)
    if isinstance(architecture, SpectralArchitecture) and architecture.members:
        epoch_rows, validated = max(rows, EPOCH_VALUES), VALUES_AT_ONCE
    elif isinstance(architecture, SpectralArchitecture) and (
        architecture.growth or architecture.autoencoder
    ):
        validated = rows  # They pass all the rows through a network at once.

    largest = 0  # One network trains at a time.
    for network, row in inputs.items():
        state = _bytes(x for each in network.parameters() for x in starting_state(each).values())
        kept = _kept_bytes(network, row, 2)
        per_row = _kept_bytes(network, row, 3) - kept
        step = STEP_COPIES * int(kept.sum() + min(batch, epoch_rows) * per_row.sum())
        validation = VALIDATED_LAYERS * validated * int(per_row.max())
        largest = max(largest, OPTIMIZER_COPIES * state + max(step, validation))
    weights = WEIGHT_COPIES * _bytes(networks.state_dict().values())
    scoring = SCORED_COPIES * held_out * 4 * _values(problem)
    return rows * row_bytes(problem) + weights + max(largest, scoring)


def row_bytes(problem: Problem) -> int:
    """Return the size of one sample's copies, with any dipoles and polarizabilities."""
    if isinstance(problem, SpectralProblem):
        return SPECTRUM_COPIES * (8 * len(problem.parameters) + 4 * _values(problem))
    blocks, sizes = math.prod(problem.blocks), len(problem.parameters)
    dipoles = 6 * (problem.block + (6 if sizes > 1 else 1)) if problem.simulator else 0
    return LAYOUT_COPIES * (8 * blocks * (sizes + dipoles) + 4 * _values(problem))


def _values(problem: Problem) -> int:
    if isinstance(problem, ArrayProblem):
        return len(problem.angles_deg)
    return len(problem.axis) * sum(1 + each.is_phase for each in problem.observed)


def _meta_networks(
    problem: Problem, architecture: Architecture, rows: int
) -> tuple[nn.Module, dict[nn.Module, Tensor]]:
    """Return all of a model's networks, and one row of input for each that is trained."""
    network: nn.Module
    with torch.device("meta"):
        match problem, architecture:
            case ArrayProblem() as array, PhysicsArchitecture() as physics:
                network = PhysicsNetwork(physics, array.blocks, array.block)
                return network, {network: torch.empty(COMPONENTS, *array.blocks) * 1j}
            case ArrayProblem() as array, ResNetArchitecture() as resnet:
                shape = len(array.parameters), *array.blocks
                network = ResNet(resnet, shape, len(array.angles_deg))
                return network, {network: torch.empty(shape)}
        facts = {"id": "", "seed": 0, "dataset": "", "dataset_seed": 0, "samples": rows}
        model = SpectralModel.of(ModelCard(problem=problem, architecture=architecture, **facts))
        both, point = model.network, torch.empty(len(problem.parameters))
        sketch = both.surrogate(point).detach()
        inputs = {both.surrogate: point, both.mixture: both.autoencoder[0](sketch).detach()}
        if model.architecture.autoencoder:
            inputs[both.autoencoder] = sketch
        if model.has_ensemble:
            inputs[model.ensemble] = torch.empty(model.ensemble.weights[0].shape[1])
        return both, inputs


def _kept_bytes(network: nn.Module, row: Tensor, rows: int) -> Indices:
    """Return the size of each tensor that a batch keeps for its gradients."""
    kept: dict[int, Tensor] = {}
    with saved_tensors_hooks(lambda each: kept.setdefault(id(each), each), lambda each: each):
        network(row.expand(rows, *row.shape))
    return np.array([each.nbytes for each in kept.values()])


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(each.nbytes for each in tensors)
