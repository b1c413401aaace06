"""Spectrum to designs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import core_count, map_on_cores
from lightloom.compute.plans import Plan, Progress
from lightloom.design.briefs import Brief, read_brief, shared_goal
from lightloom.design.candidates import Found, check_convergence, describe_candidates
from lightloom.design.contract.designs import Candidate, DesignRequest, Proposal
from lightloom.design.design_search import DesignSearch
from lightloom.design.measurements import fit_measurement
from lightloom.design.spectra import describe_axis, unconverged_warnings

SPARE_FOR_YIELD, FEWEST_FITTED = 4, 3
# The requests of a plain kind that are computed at once, and the rough seconds that each takes.
_PACE = {"none": (1024, 1e-4), "surrogate": (256, 2e-3), "solver": (8, 0.01)}
SOLVES_TO_CONFIRM, SOLVES_TO_FIT = 3, 120  # For each candidate.


def plan_design(catalog: Catalog, request: DesignRequest) -> Plan[Proposal]:
    """Check one request, and choose how to answer it."""
    brief = read_brief(catalog.spectral_model(request.model), request)
    most_at_once, seconds = _PACE[brief.refine]
    if brief.model.ensemble:  # Its spectra can be long, and each candidate asks all its members.
        most_at_once, seconds = min(most_at_once, 16), seconds + 0.02
    is_plain = brief.is_whole and len(brief.axis) <= 2 * len(brief.probes.own)
    if not is_plain or request.bands or request.grid or request.measurement:
        most_at_once, seconds = 1, seconds + 0.1
    if brief.refine == "solver":
        solves = SOLVES_TO_FIT if request.measurement or request.errors else SOLVES_TO_CONFIRM
        region = brief.model.region
        each_seconds = brief.probes.simulator.seconds(
            region.unscale(region.project(region.ceiling))
        )
        seconds += max(request.top_k, FEWEST_FITTED) * solves * each_seconds
    group = request.model_dump_json(exclude={"spectrum"}), tuple(request.curves)
    numbers = 2 * request.top_k * len(brief.probes.own)
    return Plan(_propose_all, seconds, brief, group, most_at_once, numbers)


def _propose_all(briefs: Sequence[Brief], progress: Progress) -> list[Proposal]:
    briefs = [replace(briefs[0], on_step=lambda: progress(0)), *briefs[1:]]  # The first leads.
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
    found = Found(*search.run(most))
    if request.measurement and goal.curve:
        found = fit_measurement(first, request.measurement, goal.curve, found)
    found = check_convergence(first, goal, found)

    axis, proposals = describe_axis(first.model.problem, request.axis_unit), []
    candidates = describe_candidates(first, goal, search.mixture, found)
    edges = found.trials.target.searchsorted(np.arange(len(briefs) + 1)).tolist()
    for (start, stop), filtered in zip(pairwise(edges), search.filtered.tolist(), strict=True):
        own = candidates[start:stop]
        if request.rank_by == "yield":
            own.sort(
                key=lambda each: -each.fabrication_yield.share if each.fabrication_yield else 0
            )
        own = own[: request.top_k]
        warnings = first.warnings + (
            _warnings(first, own) if found.warnings is None else found.warnings
        )
        if found.is_doubtful is not None:
            points = first.probes.axis[found.is_doubtful[start:stop].any(0)]
            warnings += unconverged_warnings(first.model.problem, points, request.axis_unit)
        proposals.append(
            Proposal(
                candidates=own,
                filtered=filtered,
                warnings=warnings,
                tolerance=first.tolerance,
                stopped="converged",
                solves=0,
                **axis,
            )
        )
    return proposals


def _warnings(brief: Brief, candidates: Sequence[Candidate]) -> list[str]:
    if not candidates and brief.refine == "none":
        return ["Every component breaks a constraint. Set `refine` to search among valid designs."]
    if not candidates:
        return ["No design on this grid lies where the data is. Use a finer `grid`."]
    if not any(candidate.met for candidate in candidates):
        return ["The target is not met. These are the nearest designs found within the bounds."]
    return []
