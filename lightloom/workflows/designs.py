"""Spectrum to designs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lightloom.domain.bands import BandResult
from lightloom.domain.designs import Candidate, DesignRequest, Proposal
from lightloom.domain.errors import located
from lightloom.domain.values import Floats
from lightloom.physics.cores import core_count, map_on_cores
from lightloom.search.goal import Goal
from lightloom.workflows.batches import Plan, Progress, answer_all, ignore_progress
from lightloom.workflows.briefs import Brief, read_brief, shared_goal
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.design_search import NO_COMPONENT, DesignSearch, Mixture, Trials
from lightloom.workflows.measurements import fit_measurement
from lightloom.workflows.spectra import describe_axis
from lightloom.workflows.yields import candidate_yield

WORST_POINT_TOLERANCES = 5
SPARE_FOR_YIELD, FEWEST_FITTED = 4, 3
# The requests of a plain kind that are computed at once, and the rough seconds that each takes.
_PACE = {"none": (1024, 1e-4), "surrogate": (256, 2e-3), "solver": (8, 0.1)}


def propose_designs(
    catalog: Catalog, requests: Sequence[DesignRequest], progress: Progress = ignore_progress
) -> list[Proposal]:
    """Return several designs for each target, best first."""
    return answer_all(requests, partial(plan_design, catalog), progress)


def plan_design(catalog: Catalog, request: DesignRequest) -> Plan[Brief, Proposal]:
    """Check one request, and choose how to answer it."""
    brief = read_brief(catalog.spectral_model(request.model), request)
    most_at_once, seconds = _PACE[brief.refine]
    is_plain = brief.is_whole and len(brief.axis) <= 2 * len(brief.probes.own)
    if not is_plain or request.bands or request.grid or request.measurement:
        most_at_once, seconds = 1, 5 * seconds + 0.05
    return Plan(
        brief, request.model_dump_json(exclude={"spectrum"}), _propose_all, most_at_once, seconds
    )


def _propose_all(briefs: Sequence[Brief]) -> list[Proposal]:
    # The solver spreads its own work over the cores.
    if briefs[0].refine == "solver" or len(briefs) < 4 * core_count():
        return _propose(briefs)
    size = -(-len(briefs) // (2 * core_count()))
    shares = [briefs[start : start + size] for start in range(0, len(briefs), size)]
    return [proposal for share in map_on_cores(_propose, shares) for proposal in share]


def _propose(briefs: Sequence[Brief]) -> list[Proposal]:
    first, request, goal = briefs[0], briefs[0].request, shared_goal(briefs)
    search, most = DesignSearch(briefs, goal), request.top_k
    if request.measurement:
        most = max(most, FEWEST_FITTED)
    elif request.rank_by == "yield":
        most += SPARE_FOR_YIELD
    trials, spectra = search.run(most)

    extras: list[dict[str, Any]] = [{} for _ in spectra]
    warnings = None
    if request.measurement and goal.curve:
        with located(0):
            fitted = fit_measurement(first, request.measurement, goal.curve, trials, spectra)
        trials, spectra, warnings = fitted.trials, fitted.spectra, fitted.warnings
        extras = [{"fit": fit} for fit in fitted.fits]
    if request.errors:
        designs = first.region.unscale(trials.points)
        extras = [{"fabrication_yield": candidate_yield(first, design)} for design in designs]

    found: list[list[Candidate]] = [[] for _ in briefs]
    rows = _describe(first, goal, search.mixture, trials, spectra)
    for target, fields, more in zip(trials.target, rows, extras, strict=True):
        found[target].append(Candidate(**fields, **more))
    if request.rank_by == "yield":
        for candidates in found:
            candidates.sort(
                key=lambda each: -each.fabrication_yield.share if each.fabrication_yield else 0
            )
    axis = describe_axis(first.model.problem, request.axis_unit)
    return [
        Proposal(
            candidates=candidates[: request.top_k],
            filtered=filtered,
            warnings=first.warnings
            + (_warnings(candidates[: request.top_k]) if warnings is None else warnings),
            **axis,
        )
        for candidates, filtered in zip(found, search.filtered.tolist(), strict=True)
    ]


def _describe(
    brief: Brief, goal: Goal, mixture: Mixture | None, trials: Trials, spectra: Floats
) -> list[dict[str, Any]]:
    """Return the fields of each candidate."""
    region, names = brief.region, brief.model.problem.names

    def named(values: Floats) -> list[dict[str, float]]:
        return [dict(zip(names, row, strict=True)) for row in values.tolist()]

    columns: dict[str, list[Any]] = {
        "design": named(region.unscale(trials.points)),
        "spectrum": spectra[:, : len(brief.probes.own)].tolist(),
    }
    is_met = np.ones(len(spectra), dtype=bool)
    if goal.curve:
        mse = goal.curve.mse(spectra, trials.target)
        worst = np.abs(goal.curve.errors(spectra, trials.target)).max(-1)
        is_met &= (
            np.maximum(np.sqrt(mse), worst / WORST_POINT_TOLERANCES) <= brief.request.tolerance
        )
        columns |= {"mse": mse.tolist(), "max_error": worst.tolist()}
    if goal.limits:
        margins = goal.limits.margins(spectra)
        is_met &= (margins >= 0).all(-1)
        columns["bands"] = [
            [
                BandResult(**dict(band), margin=margin, met=margin >= 0)
                for band, margin in zip(brief.request.bands, row, strict=True)
            ]
            for row in margins.tolist()
        ]
    if mixture:
        pi, mu, sigma = (each[trials.target, trials.component] for each in mixture)
        origins = {
            "pi": pi.tolist(),
            "mu": named(region.physical(mu)),
            "sigma": named(sigma * region.half_width),
        }
        has_origin = (trials.component != NO_COMPONENT).tolist()
        for name, column in origins.items():
            columns[name] = [
                each if has else None for each, has in zip(column, has_origin, strict=True)
            ]
    columns["met"] = is_met.tolist()
    columns["checked_by"] = ["solver" if brief.refine == "solver" else "surrogate"] * len(spectra)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _warnings(candidates: Sequence[Candidate]) -> list[str]:
    if not candidates:
        return ["Every component breaks a constraint. Set `refine` to search among valid designs."]
    if not any(candidate.met for candidate in candidates):
        return ["The target is not met. These are the nearest designs found within the bounds."]
    return []
