"""Layouts that engineers draw, and that a network trained on random ones has never seen."""

from collections.abc import Callable

import numpy as np

from lightloom.problems.values import Flags, Floats

LOW_UM, HIGH_UM = 0.45, 1.1


def ordered_layouts(count: int, seed: int) -> dict[str, list[Floats]]:
    """Return `count` layouts of each kind, as 10 × 10 blocks or as 50 × 50 elements."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((10, 10))

    def along() -> Floats:
        ramp = (x, y, x + y, np.hypot(x - 4.5, y - 4.5))[rng.integers(4)]
        return np.asarray(ramp / ramp.max())

    kinds = {
        "uniform": lambda: np.zeros((10, 10)),
        "graded": along,
        "striped": lambda: (x, y, x + y)[rng.integers(3)] // rng.integers(1, 4) % 2,
        "checkered": lambda: (x // (side := rng.integers(1, 4)) + y // side) % 2,
        "two-level": lambda: rng.random((10, 10)) < rng.uniform(0.3, 0.7),
        "per-element": lambda: rng.random((50, 50)),
        "random columns": lambda: np.tile(rng.random(10), (10, 1)),
        "wrapped ramp": lambda: (rng.random() * x + rng.random() * y) % 1,
        "lens": lambda: rng.uniform(0.03, 0.3) * ((x - 4.5) ** 2 + (y - 4.5) ** 2) % 1,
    }

    def sizes_um(pattern: Floats) -> Floats:
        first_um, last_um = rng.uniform(LOW_UM, HIGH_UM, 2)
        if rng.random() < 0.4:
            first_um, last_um = rng.permutation([LOW_UM, HIGH_UM])
        return np.clip(first_um + (last_um - first_um) * pattern, LOW_UM, HIGH_UM)

    return {kind: [sizes_um(draw()) for _ in range(count)] for kind, draw in kinds.items()}


def edited_layouts(count: int, seed: int) -> dict[str, list[Floats]]:
    """Return `count` layouts of each kind: random 10 × 10 blocks, edited as a person would."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((10, 10))

    def painted(blocks: Floats, where: Flags) -> Floats:
        brush_um = rng.choice([LOW_UM, HIGH_UM, HIGH_UM, rng.uniform(LOW_UM, HIGH_UM)])
        return np.where(where, brush_um, blocks)

    def near(radius: float) -> Flags:
        return np.asarray(np.hypot(x - rng.integers(10), y - rng.integers(10)) <= radius)

    def ramped(blocks: Floats) -> Floats:
        ramp_um = LOW_UM + (HIGH_UM - LOW_UM) * (x, y)[rng.integers(2)] / 9
        return np.asarray(blocks + rng.uniform(0.3, 1) * (ramp_um - blocks))

    edits: dict[str, Callable[[Floats], Floats]] = {
        "strokes": lambda b: painted(b, (y, x, x + y - 4)[rng.integers(3)] == rng.integers(10)),
        "patches": lambda b: painted(b, near(rng.uniform(1, 4))),
        "ramps": ramped,
        "symmetric": lambda b: np.where(x < 5, b, (b[:, ::-1], b[::-1, ::-1])[rng.integers(2)]),
        "near copies": lambda b: np.tile(b[:5, :5], (2, 2)) + rng.normal(0, 0.01, b.shape),
    }
    return {
        kind: [
            np.clip(edit(blocks), LOW_UM, HIGH_UM)
            for blocks in rng.uniform(LOW_UM, HIGH_UM, (count, 10, 10))
        ]
        for kind, edit in edits.items()
    }
