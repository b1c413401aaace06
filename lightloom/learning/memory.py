"""Foresee the memory that training takes, so that too large a job is refused when it is posted.

The estimates are from one to two times the measured peak. They count single-precision numbers.
"""

import math
import os
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from lightloom.learning.array_lessons import CENTRING_ROWS
from lightloom.learning.ensemble_lessons import EPOCH_VALUES
from lightloom.learning.spectral_model import MOST_SKETCH_POINTS
from lightloom.learning.splits import HELD_OUT_SHARE, MOST_HELD_OUT
from lightloom.models.recipes import (
    Architecture,
    PhysicsArchitecture,
    RecipeChanges,
    ResNetArchitecture,
    SpectralArchitecture,
)
from lightloom.models.soap import LONGEST_SIDE
from lightloom.models.spectral import DECODER_WIDTHS, ENCODER_WIDTHS, LATENT_WIDTH
from lightloom.models.training import EVALUATION_ROWS
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.storage.store import Store

API_BYTES, IDLE_WORKER_BYTES = 600 * 2**20, 500 * 2**20
MAX_WEIGHTS = 60_000_000  # So that the model's file is small enough to upload.
DEFAULT_BATCH = {"spectral": 1024, "array": 32}  # The largest of any default recipe.
# Rows are read in shards, joined and split. Spectra are then standardised too.
LAYOUT_COPIES, SPECTRUM_COPIES = 3, 6
# Weights have a gradient, a best copy and two moments, and writing a checkpoint copies most of that
# twice. Fine-tuning also holds the parent, and its own result while it trains from scratch.
WEIGHT_COPIES, BASIS_COPIES = 18, 4
_SHARE = "_LIGHTLOOM_WORKER_BYTES"
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class _Size(NamedTuple):
    """The numbers that a model's networks hold."""

    weights: int
    per_row: int  # In a training step.
    per_checked_row: int  # In validation, which keeps nothing for gradients.
    bases: int = 0  # Of the optimiser.
    fixed: int = 0


def share_memory(workers: int) -> None:
    """Divide what the API leaves between its workers, which inherit this process's environment.

    The API needs the share too, for the jobs that arrive while they are starting.
    """
    os.environ[_SHARE] = str((_machine_bytes() - API_BYTES) // workers)


def worker_bytes() -> int:
    """Return the memory of a worker on this machine."""
    return int(os.environ.get(_SHARE) or _machine_bytes())


def _machine_bytes() -> int:
    """Return this machine's memory, or its container's limit."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text("ascii")))
    return min(limits)


def check_memory(store: Store, needed_bytes: int, remedy: str, *field: str) -> None:
    """Any worker may take a job, so the smallest counts. With none, this machine stands in."""
    held_bytes = store.jobs.least_worker_memory() or worker_bytes()
    if (needed_bytes := needed_bytes + IDLE_WORKER_BYTES) > held_bytes:
        if needed_bytes < _machine_bytes() - API_BYTES and _SHARE in os.environ:
            remedy += " With fewer --workers, each has more."
        raise InvalidInputError(
            f"This needs about {needed_bytes / 2**30:,.1f} GiB of memory, and a worker has "
            f"{held_bytes / 2**30:,.1f}. {remedy}",
            *field,
        )


def check_weights(problem: Problem, architecture: Architecture, rows: int) -> None:
    """Refuse a model that is too large, before anything builds it."""
    if (weights := _size(problem, architecture, rows).weights) > MAX_WEIGHTS:
        raise InvalidInputError(
            f"This has about {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Use fewer or narrower layers.",
            "network",
        )


def check_training(
    store: Store,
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
    needed_bytes = training_bytes(problem, architecture, rows, batch, tested)
    check_memory(store, needed_bytes, remedy, "recipe")


def training_bytes(
    problem: Problem, architecture: Architecture, rows: int, batch: int, tested: int = 0
) -> int:
    size, epoch_rows = _size(problem, architecture, rows), rows
    if isinstance(architecture, SpectralArchitecture) and architecture.members:
        epoch_rows = max(rows, EPOCH_VALUES)
    step = min(batch, epoch_rows) * size.per_row
    checked_rows = max(tested, round(HELD_OUT_SHARE * epoch_rows), CENTRING_ROWS)
    check = min(EVALUATION_ROWS, epoch_rows, checked_rows) * size.per_checked_row
    state = WEIGHT_COPIES * size.weights + BASIS_COPIES * size.bases + size.fixed
    return rows * row_bytes(problem) + 4 * (state + max(step, check))


def row_bytes(problem: Problem) -> int:
    """Return the size of one sample's copies, with any dipoles and polarizabilities."""
    if isinstance(problem, SpectralProblem):
        return SPECTRUM_COPIES * (8 * len(problem.parameters) + 4 * len(problem.places))
    blocks, sizes = math.prod(problem.blocks), len(problem.parameters)
    dipoles = 6 * (problem.block + (6 if sizes > 1 else 1)) if problem.simulator else 0
    return LAYOUT_COPIES * (8 * blocks * (sizes + dipoles) + 4 * len(problem.angles_deg))


def _size(problem: Problem, architecture: Architecture, rows: int) -> _Size:
    match problem, architecture:
        case ArrayProblem() as array, PhysicsArchitecture() as physics:
            return _physics_size(array, physics)
        case ArrayProblem() as array, ResNetArchitecture() as resnet:
            return _resnet_size(array, resnet)
        case SpectralProblem() as spectral, SpectralArchitecture() as mixture:
            return _spectral_size(spectral, mixture, rows)
    raise TypeError("The architecture is of the wrong family")


def _spectral_size(
    problem: SpectralProblem, architecture: SpectralArchitecture, rows: int
) -> _Size:
    count, values, members = len(problem.parameters), len(problem.places), architecture.members
    responses = len(problem.responses) or 1
    shown = min(values, MOST_SKETCH_POINTS * responses) if members else values
    heads = architecture.components * (2 * count + 1)
    networks = [
        (1, [count, *architecture.surrogate_widths, 3 * shown]),
        (1, [shown, *architecture.mixture_widths, heads]),
        (architecture.autoencoder, [shown, *ENCODER_WIDTHS, LATENT_WIDTH, *DECODER_WIDTHS, shown]),
        (members, [2 * count + 2, *architecture.member_widths, 3 * responses]),
    ]
    layers = [(copies, *sides) for copies, widths in networks for sides in pairwise(widths)]
    # One network trains at a time, but a sweep of K still holds its best run and its last.
    bases = (3 if architecture.growth or architecture.choose_components else 1) * max(
        copies * sum(2 * side**2 for side in chain(*pairwise(widths)) if side <= LONGEST_SIDE)
        for copies, widths in networks
    )
    scored = 5 * members * values * min(round(HELD_OUT_SHARE * rows), MOST_HELD_OUT)
    runs = 2 * rows * count * bool(members)
    # Growth and the autoencoder pass all the rows through a network at once.
    is_whole = bool(architecture.growth or architecture.autoencoder)
    widest = max(*architecture.mixture_widths, *ENCODER_WIDTHS, heads)
    return _Size(
        weights=sum(copies * before * after for copies, before, after in layers) + runs,
        per_row=max(copies * (3 * sum(widths) + 3 * widths[-1]) for copies, widths in networks),
        per_checked_row=max(12 * copies * max(widths) for copies, widths in networks),
        bases=bases,
        fixed=scored + is_whole * 3 * rows * widest,
    )


def _physics_size(problem: ArrayProblem, architecture: PhysicsArchitecture) -> _Size:
    blocks, width, rounds = math.prod(problem.blocks), architecture.width, architecture.rounds
    outputs = 72 * blocks * problem.block + 48 * len(problem.angles_deg)
    return _Size(
        weights=rounds * width * 4 * (width + blocks) + width * (blocks + 12 * problem.block),
        per_row=(14 * rounds + 8) * width * blocks + outputs,
        per_checked_row=8 * width * blocks + outputs,
        bases=16 * rounds * (width**2 + min(4 * blocks, LONGEST_SIDE) ** 2 // 8),
        fixed=(rounds + 2) * (width + 2) * blocks**2,  # The convolutions, as dense matrices.
    )


def _resnet_size(problem: ArrayProblem, architecture: ResNetArchitecture) -> _Size:
    channels, (rows, columns) = architecture.channels, problem.blocks
    weights, states = 0, [channels[0] * rows * columns]
    for before, after in pairwise([channels[0], *channels]):
        stride = architecture.stride if after > before else 1
        rows, columns = math.ceil(rows / stride), math.ceil(columns / stride)
        weights += 9 * after * (before + after) + before * after * (before != after)
        states.append(after * rows * columns)
    angles = len(problem.angles_deg)
    weights += channels[-1] * math.ceil(rows / 2) * math.ceil(columns / 2) * angles
    return _Size(weights, 6 * (sum(states) + angles), 6 * (max(states) + angles))
