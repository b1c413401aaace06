"""The default far field and the surrogate's, on layouts that a person would draw."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.report import Row, mare
from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.far_fields import plan_far_field
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import map_on_cores
from lightloom.compute.plans import carry_out
from lightloom.problems.values import Floats
from lightloom.settings import Settings
from lightloom.storage.store import Store
from tests.arrays.arrays import exact_far_field
from tests.arrays.layouts import HIGH_UM, LOW_UM, edited_layouts, ordered_layouts

EDITED, ORDERED = 364, 20  # Of each kind: 2,000 in all.
ROUNDS, PARENTS, CHILDREN = 15, 4, 5
SEED = 2027


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        errors_of = partial(_errors, Catalog(Store(Settings(data_dir=Path(folder)))))
        ordered = list(itertools.chain(*ordered_layouts(ORDERED, SEED).values()))
        tried: list[tuple[float, Floats]] = []
        for kind, layouts in (edited_layouts(EDITED, SEED) | {"ordered": ordered}).items():
            exact = map_on_cores(exact_far_field, layouts)
            default = errors_of(layouts, exact, "auto")
            known = [at for at, layout in enumerate(layouts) if layout.shape == (10, 10)]
            in_blocks, their_exact = ([each[at] for at in known] for each in (layouts, exact))
            surrogate = errors_of(in_blocks, their_exact, "surrogate")
            tried += zip(default, layouts, strict=True)
            yield Row(
                f"{len(layouts)} layouts, {kind}: worst MARE of the default; of the surrogate",
                f"{max(default):.3%}; {max(surrogate):.0%}, and over 3 % on "
                f"{np.mean(np.greater(surrogate, 0.03)):.0%} of them",
            )

        # An evolution strategy: nudge the worst layouts so far, and keep whatever is worse still.
        rng = np.random.default_rng(SEED)
        for _ in range(ROUNDS):
            tried = sorted(tried, key=lambda pair: -pair[0])[:PARENTS]
            children = [_nudged(layout, rng) for _, layout in tried for _ in range(CHILDREN)]
            exact = map_on_cores(exact_far_field, children)
            tried += zip(errors_of(children, exact, "auto"), children, strict=True)
        yield Row(
            f"A search for the default's worst layout, {ROUNDS * PARENTS * CHILDREN} more solves",
            f"**{max(error for error, _ in tried):.3%}**",
        )


def _errors(
    catalog: Catalog,
    layouts: Sequence[Floats],
    exact: Sequence[Floats],
    engine: Literal["auto", "surrogate"],
) -> list[float]:
    requests = (
        FarFieldRequest(geometry=each.tolist(), block=50 // len(each), engine=engine)
        for each in layouts
    )
    answers = carry_out([plan_far_field(catalog, request) for request in requests])
    return [mare(answer.amplitude_um, true) for answer, true in zip(answers, exact, strict=True)]


def _nudged(layout: Floats, rng: np.random.Generator) -> Floats:
    """Move each block, each row or each column, by anything from 0.1 to 30 nm."""
    shape = (layout.shape, (len(layout), 1), (1, len(layout)))[rng.integers(3)]
    return np.clip(layout + rng.normal(0, 10 ** rng.uniform(-4, -1.5), shape), LOW_UM, HIGH_UM)
