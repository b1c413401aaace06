"""Each computing route beside its bare computation, at the usual size and at ten times that."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.latency import Body, request_ms
from benchmarks.report import Row, median_ms
from lightloom.app.examples import ERRORS
from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.patterns import whole_pattern
from lightloom.arrays.solving import scatter
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.contract.suggestions import SuggestionRequest
from lightloom.design.contract.yields import YieldRequest
from lightloom.design.designs import plan_design
from lightloom.design.suggestions import plan_suggestions
from lightloom.design.yields import plan_yield
from lightloom.exporting.contract import LayoutRequest
from lightloom.exporting.masks import plan_layout
from lightloom.learning.generation import sample_designs
from lightloom.problems.builtin import ABSORBER, SPHERES_SI
from tests.design.targets import FINE_NM, cut_bands, empty_catalog, solve
from tests.harness.service import service

REPEATS, SEED = 6, 77


class Case(NamedTuple):
    body: Body
    compute: Callable[[], object]


def run() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        service(Path(folder), workers=0) as api,
        empty_catalog() as catalog,
    ):
        for name, (path, make, sizes) in cases(catalog).items():
            cells = []
            for size in sizes:
                own = [make(size, SEED + repeat) for repeat in range(REPEATS)]
                http_ms = request_ms(api, path, [case.body for case in own])
                bare_ms = median_ms(lambda case: case.compute(), own)
                cells.append(f"{http_ms:,.1f} ms; {bare_ms:,.1f} ms")
            yield Row(name.format(*sizes), " | ".join(cells))


def cases(catalog: Catalog) -> dict[str, tuple[str, Callable[[int, int], Case], tuple[int, int]]]:
    def searched(planner: Callable[..., Any], kind: type, bodies: list[Body]) -> Case:
        """A search has no bare form, so it is timed from its checked request to its answer."""
        plans = [planner(catalog, kind(**body)) for body in bodies]
        return Case({"requests": bodies} if bodies[1:] else bodies[0], partial(carry_out, plans))

    def spectra(count: int, seed: int) -> Case:
        designs = sample_designs(ABSORBER, range(count), seed)
        bodies = [{"design": each} for each in ABSORBER.whole_designs(designs)]
        return Case({"requests": bodies}, partial(solve, designs))

    def curve(points: int, seed: int) -> Case:
        axis = np.linspace(FINE_NM[0], FINE_NM[-1], points)
        target = solve(sample_designs(ABSORBER, range(1), seed), axis)[0]
        body = {"spectrum": target.tolist(), "axis": axis.tolist()}
        return searched(plan_design, DesignRequest, [body])

    def means(count: int, seed: int) -> Case:
        model = catalog.spectral_model("absorber")
        targets = model.on(np.array(ABSORBER.axis))(sample_designs(ABSORBER, range(count), seed))[
            :, 0
        ]
        bodies = [{"spectrum": each, "refine": "none"} for each in targets.tolist()]
        return searched(plan_design, DesignRequest, bodies)

    def yields(draws: int, seed: int) -> Case:
        (design,) = sample_designs(ABSORBER, range(1), seed)
        bands = [band.model_dump() for band in cut_bands(design, np.random.default_rng(seed))]
        named = ABSORBER.whole_designs(design[None])[0]
        body = {"design": named, "bands": bands, "errors": ERRORS, "draws": draws}
        return searched(plan_yield, YieldRequest, [body])

    def suggestions(count: int, seed: int) -> Case:
        return searched(plan_suggestions, SuggestionRequest, [{"count": count, "seed": seed}])

    def mask(side: int, seed: int) -> Case:
        return searched(plan_layout, LayoutRequest, [{"geometry": _radii(side, seed).tolist()}])

    def predicted(count: int, seed: int) -> Case:
        blocks = sample_designs(SPHERES_SI, range(count), seed)
        bodies = [{"geometry": each, "block": 5, "engine": "surrogate"} for each in blocks.tolist()]
        return Case({"requests": bodies}, partial(catalog.model("spheres-si").predict, blocks))

    return {
        "Spectra, {} and {}": ("/v1/spectra/batch", spectra, (10, 100)),
        "Designs for {} and {:,} points": ("/v1/designs", curve, (100, 1000)),
        "Designs with `refine: none`, {} and {:,}": ("/v1/designs/batch", means, (100, 1000)),
        "Yield from {:,} and {:,} draws": ("/v1/yield", yields, (2000, 20_000)),
        "Suggestions, {} and {}": ("/v1/suggestions", suggestions, (20, 200)),
        "Far fields by the surrogate, {} and {}": ("/v1/far-fields/batch", predicted, (50, 500)),
        "The far field of {}² and {}² spheres": ("/v1/far-fields", _far_field, (50, 158)),
        "Whole patterns of {} and {} rings": ("/v1/far-fields", _pattern, (45, 142)),
        "Masks of {}² and {}² spheres": ("/v1/layouts", mask, (50, 158)),
    }


def _radii(side: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(0.45, 1.1, (side, side))


def _multipoles(radii: np.ndarray) -> torch.Tensor:
    return scatter(SPHERES_SI.setup, torch.from_numpy(radii)[None, None], 1).multipoles_um3[0]


def _far_field(side: int, seed: int) -> Case:
    radii, cut = _radii(side, seed), cut_of(SPHERES_SI.setup, (side, side))
    return Case({"geometry": radii.tolist()}, lambda: cut(_multipoles(radii)))


def _pattern(rings: int, seed: int) -> Case:
    radii = _radii(50, seed)
    return Case(
        {"geometry": radii.tolist(), "pattern_step_deg": 90 / rings},
        lambda: whole_pattern(SPHERES_SI.setup, _multipoles(radii), rings, lambda: None),
    )
