"""Fabrication yield."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, Progress, ignore_progress, plan_alone
from lightloom.design.briefs import Brief
from lightloom.design.contract.spectra import DEFAULT_ACCURACY
from lightloom.design.contract.yields import FabricationError, Yield, YieldAnswer, YieldRequest
from lightloom.design.matching import Forward
from lightloom.design.probing import Probes
from lightloom.design.spectra import describe_axis
from lightloom.design.yield_statistics import Estimate, estimate_yield, importance, interval
from lightloom.learning.spectral_model import SpectralModel
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Floats

CANDIDATE_DRAWS, IMPORTANCE_DRAWS, SOLVED_IMPORTANCE_DRAWS, SPREAD_DRAWS = 2000, 1000, 24, 2000
SOLVES_AT_ONCE, USUAL_SOLVES, SOLVES_OUTSIDE_RATIO = 64, 50, 20
PERCENTILES = (5, 50, 95)


class _Production:
    """Devices that are all meant to be one design."""

    def __init__(
        self,
        model: SpectralModel,
        probes: Probes,
        design: Floats,
        errors: Mapping[str, FabricationError],
    ) -> None:
        if probes.limits is None:
            raise InvalidInputError("Yield needs at least one band.", "bands")
        if probes.is_unconverged[probes.limits.probes].any():
            raise InvalidInputError(
                "The solver does not converge throughout these, so no yield can be known. "
                "Leave out the problem's `unconverged` points.",
                "bands",
            )
        self._model, self._probes, self._limits = model, probes, probes.limits
        self._has_solver = model.problem.simulator is not None
        own = [errors.get(name, FabricationError()) for name in model.problem.names]
        sigma = np.hypot([each.absolute for each in own], design * [each.relative for each in own])
        self._nominal, self._sigma = model.region.scale(design), sigma / model.region.half_width
        self._is_known = not model.problem.violations(
            dict(zip(model.problem.names, design, strict=True))
        )

    def draw(self, count: int, seed: int) -> Floats:
        noise = np.random.default_rng(seed).standard_normal((count, len(self._sigma)))
        return self._nominal + self._sigma * noise

    def estimate(self, points: Floats) -> Estimate:
        is_inside = self._model.region.contains(points)
        if self._has_solver:
            return estimate_yield(self._guess, self._solve, self._limits, points, is_inside)
        # Nothing can check a draw beyond the sweep, so the interval allows for either verdict.
        everywhere = np.ones_like(is_inside)
        found = estimate_yield(self._guess, self._solve, self._limits, points, everywhere)
        passes = found.passes[~is_inside]
        low, high = found.interval + np.array([-passes.sum(), (~passes).sum()]) / len(points)
        return found._replace(interval=(max(low, 0), min(high, 1)))

    def solve_all(self, points: Floats, progress: Progress) -> Estimate:
        spectra = self._solve(points, progress)
        passes, guessed = (
            self._limits.worst_margin(each) >= 0 for each in (spectra, self._guess(points))
        )
        share = float(passes.mean())
        return Estimate(
            share,
            interval(share, len(points)),
            spectra,
            passes,
            len(points),
            int((passes != guessed).sum()),
        )

    def importance(self, points: Floats) -> Floats:
        """Judge by the draws that the surrogate is valid for, or by a few solved ones."""
        inside = points[self._model.region.contains(points)][:IMPORTANCE_DRAWS]
        forward: Forward = self._guess
        if not self._is_known or len(inside) < SOLVED_IMPORTANCE_DRAWS:
            forward, inside = self._solve, points[:SOLVED_IMPORTANCE_DRAWS]
        return importance(
            lambda each: self._limits.worst_margin(forward(each)) / self._model.span,
            inside,
            self._nominal,
        )

    def _guess(self, points: Floats) -> Floats:
        return self._probes.surrogate(points.clip(-3, 3))

    def _solve(self, points: Floats, progress: Progress = ignore_progress) -> Floats:
        """Return NaN for a device that cannot exist."""
        region, flat = self._model.region, points.reshape(-1, points.shape[-1])
        spectra = np.full((len(flat), len(self._probes.axis)), np.nan)
        if not self._has_solver:
            return self._probes.check(flat.clip(-3, 3)).reshape(*points.shape[:-1], -1)
        designs, simulator, rows = region.physical(flat), self._probes.simulator, []
        for row, design in enumerate(designs):
            with suppress(InvalidInputError):
                simulator.dimensions(design)
                rows.append(row)
        for start in range(0, len(rows), SOLVES_AT_ONCE):
            progress(start / len(rows))
            some = rows[start : start + SOLVES_AT_ONCE]
            spectra[some] = simulator(designs[some], finer_by=int(not self._suits_usual_mesh))
        return spectra.reshape(*points.shape[:-1], -1)

    @cached_property
    def _suits_usual_mesh(self) -> bool:
        """It is known to be good in and around the bounds. Elsewhere, the design must show it."""
        if self._is_known:
            return True
        design = self._model.region.physical(self._nominal)[None]
        usual, finer = (self._probes.simulator(design, finer_by) for finer_by in (0, 1))
        return bool(np.abs(usual - finer).max() <= DEFAULT_ACCURACY / 2)


def candidate_yield(brief: Brief, design: Floats) -> Yield:
    """Return the yield of a candidate. All candidates get the same draws, so that they compare."""
    brief.on_step()
    production = _Production(brief.model, brief.probes, design, brief.request.errors or {})
    estimate = production.estimate(production.draw(CANDIDATE_DRAWS, seed=0))
    return Yield(share=estimate.share, interval=estimate.interval)


def plan_yield(catalog: Catalog, request: YieldRequest) -> Plan[YieldAnswer]:
    """Check one request, and choose how to answer it."""
    model = catalog.spectral_model(request.model)
    problem, probes = model.problem, Probes(model, request.axis_unit, request.bands)
    if request.engine == "solver" and not problem.simulator:
        raise InvalidInputError(f"{problem.id} has no solver. Use `auto`.", "engine")
    with located("errors"):
        problem.check_names(request.errors)
    with located("design"):
        design, seconds = np.array(problem.ordered(request.design)), 0.5
        violations = problem.violations(request.design)
        if problem.simulator:
            solves = USUAL_SOLVES * (SOLVES_OUTSIDE_RATIO if violations else 1)
            seconds = probes.simulator.seconds(design)
            seconds *= request.draws if request.engine == "solver" else solves
        elif violations:
            raise InvalidInputError(f"There is no solver, and {violations[0]}. Stay within bounds.")
    return plan_alone(partial(_answer, model, probes, design, request), seconds)


def _answer(
    model: SpectralModel, probes: Probes, design: Floats, request: YieldRequest, progress: Progress
) -> YieldAnswer:
    problem, production = model.problem, _Production(model, probes, design, request.errors)
    points = production.draw(request.draws, request.seed)
    estimate = (
        production.solve_all(points, progress)
        if request.engine == "solver"
        else production.estimate(points)
    )
    shares = dict(zip(problem.names, production.importance(points).tolist(), strict=True))

    spectra = estimate.spectra[:SPREAD_DRAWS, : len(probes.own)]
    exists = np.isfinite(spectra).all(1)
    if not exists.any():
        raise InvalidInputError(
            "They are so large that no device can be computed. Check their unit.", "errors"
        )
    spread = np.percentile(spectra[exists], PERCENTILES, axis=0)
    is_beyond, warnings = ~model.region.contains(points), []
    if not exists.all():
        impossible = f"About {1 - exists.mean():.0%} of the devices cannot exist"
        warnings.append(f"{impossible}, as with a negative thickness, and fail.")
    if not problem.simulator and is_beyond.mean() > 0.005:
        beyond = f"{is_beyond.mean():.0%} of the devices lie beyond what the sweep covers"
        warnings.append(f"{beyond}, so their verdict is a guess. The interval allows for that.")
    return YieldAnswer(
        share=estimate.share,
        interval=estimate.interval,
        most_important=max(shares, key=shares.__getitem__) if any(shares.values()) else None,
        importance=shares,
        spread={
            f"p{rank}": problem.by_response(values)
            for rank, values in zip(PERCENTILES, spread, strict=True)
        },
        beyond_bounds=int(is_beyond.sum()),
        solved=estimate.solved if problem.simulator else 0,
        disagreed=estimate.disagreed if problem.simulator else 0,
        warnings=warnings,
        **describe_axis(problem, request.axis_unit),
    )
