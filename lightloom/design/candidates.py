"""From the designs that a search has found to the candidates of an answer."""

from typing import Any, NamedTuple

import numpy as np

from lightloom.design.briefs import Brief
from lightloom.design.contract.bands import BandResult
from lightloom.design.contract.designs import Candidate
from lightloom.design.contract.measurements import Fit
from lightloom.design.contract.spectra import DEFAULT_ACCURACY
from lightloom.design.design_search import NO_COMPONENT, Mixture, Trials
from lightloom.design.goal import Goal
from lightloom.design.yields import candidate_yield
from lightloom.problems.values import Flags, Floats

WORST_POINT_TOLERANCES = 5


class Found(NamedTuple):
    """Designs in the order of their targets, best first. A fit brings its own warnings."""

    trials: Trials
    spectra: Floats
    fits: list[Fit] | None = None
    warnings: list[str] | None = None
    is_doubtful: Flags | None = None  # Where the solver has not converged.


def check_convergence(brief: Brief, goal: Goal, found: Found) -> Found:
    """Find where the spectra are in doubt: by finer meshes, unless the search's own is proven."""
    grating = brief.model.problem.simulator
    if not grating or brief.model.problem.id == "absorber" or not len(found.spectra):
        return found
    if brief.refine != "solver":
        return found._replace(
            is_doubtful=np.tile(brief.probes.is_unconverged, (len(found.spectra), 1))
        )
    designs, targets = brief.region.unscale(found.trials.points), found.trials.target
    solved = [
        brief.probes.simulator.refine(design, DEFAULT_ACCURACY, brief.on_step) for design in designs
    ]
    spectra, converged = map(np.array, zip(*solved, strict=True))
    order = np.lexsort((goal.score(spectra, targets), targets))
    order = np.arange(len(order)) if found.fits else order
    return found._replace(
        trials=found.trials.take(order), spectra=spectra[order], is_doubtful=~converged[order]
    )


def describe_candidates(
    brief: Brief, goal: Goal, mixture: Mixture | None, found: Found
) -> list[Candidate]:
    problem, points = brief.model.problem, found.trials.points
    designs = brief.region.unscale(points)
    columns = _verdicts(brief, goal, found) | {
        "design": problem.whole_designs(designs),
        "spectrum": [problem.by_response(spectrum) for spectrum in found.spectra],
        "checked_by": ["solver" if brief.refine == "solver" else "surrogate"] * len(points),
    }
    if mixture:
        columns |= _origins(brief, mixture, found.trials)
    if brief.refine != "solver" and brief.model.ensemble:
        doubts = brief.model.estimate(points)[1]
        columns["uncertainty"] = [] if doubts is None else list(map(problem.by_response, doubts))
    if found.fits:
        columns["fit"] = found.fits
    if brief.request.errors:
        columns["fabrication_yield"] = [candidate_yield(brief, design) for design in designs]
    rows = zip(*columns.values(), strict=True)
    return [Candidate(**dict(zip(columns, row, strict=True))) for row in rows]


def _verdicts(brief: Brief, goal: Goal, found: Found) -> dict[str, list[Any]]:
    spectra, targets, doubtful = found.spectra, found.trials.target, found.is_doubtful
    columns: dict[str, list[Any]] = {}
    is_met = np.ones(len(spectra), dtype=bool)
    if goal.curve:
        mse = goal.curve.mse(spectra, targets)
        worst = np.abs(goal.curve.errors(spectra, targets)).max(-1)
        is_met &= np.maximum(np.sqrt(mse), worst / WORST_POINT_TOLERANCES) <= brief.tolerance
        if doubtful is not None:
            is_met &= ~goal.curve.at_points(doubtful.astype(float)).any(-1)
        columns |= {"mse": mse.tolist(), "max_error": worst.tolist()}
    if goal.limits:
        margins = goal.limits.margins(spectra)
        holds = margins >= 0
        if doubtful is not None:
            holds &= np.isfinite(goal.limits.margins(np.where(doubtful, np.nan, spectra)))
        is_met &= holds.all(-1)
        columns["bands"] = [
            [
                BandResult(**dict(band), margin=margin, met=met)
                for band, margin, met in zip(brief.request.bands, *row, strict=True)
            ]
            for row in zip(margins.tolist(), holds.tolist(), strict=True)
        ]
    return columns | {"met": is_met.tolist()}


def _origins(brief: Brief, mixture: Mixture, trials: Trials) -> dict[str, list[Any]]:
    region, names = brief.region, brief.model.problem.names

    def named(values: Floats) -> list[dict[str, float]]:
        return [dict(zip(names, row, strict=True)) for row in values.tolist()]

    pi, mu, sigma = (each[trials.target, trials.component] for each in mixture)
    origins: dict[str, list[Any]] = {
        "pi": pi.tolist(),
        "mu": named(region.physical(mu)),
        "sigma": named(sigma * region.half_width),
    }
    has_origin = (trials.component != NO_COMPONENT).tolist()
    return {
        name: [each if has else None for each, has in zip(column, has_origin, strict=True)]
        for name, column in origins.items()
    }
