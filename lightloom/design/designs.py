"""A target to designs: plan the request, run the searches that it needs, and answer."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lightloom.compute.cores import core_count, map_on_cores
from lightloom.compute.plans import Plan, Progress
from lightloom.design.candidates import Outcome, describe
from lightloom.design.contract.designs import ROUTE_SECONDS, DesignRequest, Proposal
from lightloom.design.evaluators import Lookup, Solver
from lightloom.design.fit import fit_measurement
from lightloom.design.search.handover import further_starts
from lightloom.design.search.objectives import Judge
from lightloom.design.search.on_model import component_means, search_with_model
from lightloom.design.search.on_solver import SolverSearch
from lightloom.design.search.starts import Mixture
from lightloom.design.search.trials import Budget, Checked, Trials, join, take
from lightloom.design.tasks import DesignTask, read_task, together

SPARE_FOR_YIELD, FEWEST_FITTED = 4, 3
# The requests of a plain kind that are computed at once, and the rough seconds that each takes.
_PACE = {"none": (1024, 1e-4), "surrogate": (256, 2e-3), "solver": (8, 0.01)}
SOLVES_TO_CONFIRM, SOLVES_TO_FIT = 3, 120  # For each candidate.
# Rounds of new starts that may bring nothing, alone and after a model's thousands of designs.
PATIENCE, PATIENCE_AFTER_MODEL = 5, 2

Show = Callable[[Proposal], None]


def plan_design(
    lookup: Lookup, request: DesignRequest, seconds: float = ROUTE_SECONDS, show: Show | None = None
) -> Plan[Proposal]:
    """Check one request, and plan its answer.

    `seconds` is the time limit if it gives none. `show` gets each best design so far.
    """
    task = read_task(lookup.evaluators(request), request)
    limit, (most_at_once, model_seconds) = request.seconds or seconds, _pace(task)
    return Plan(
        partial(_propose_all, limit, show),
        model_seconds + _solver_seconds(task, limit),
        task,
        group=(request.model_dump_json(exclude={"spectrum"}), tuple(request.curves)),
        most_at_once=most_at_once,
        numbers=2 * request.top_k * len(task.problem.axis) * len(task.problem.observed),
        memory_bytes=task.memory_bytes,
    )


def _pace(task: DesignTask) -> tuple[int, float]:
    """Return how many such requests can be computed at once, and a model's seconds for each."""
    model, request, (most_at_once, seconds) = (
        task.evaluators.model,
        task.request,
        _PACE[task.refine],
    )
    if model is None:
        return 1, 0
    if model.has_ensemble:  # Its spectra can be long, and each asks all its members.
        most_at_once, seconds = min(most_at_once, 16), seconds + 0.02
    is_plain = task.is_whole and len(task.goal.axis) <= 2 * len(task.problem.axis)
    if not is_plain or task.goal.limits or request.grid or request.measurement:
        return 1, seconds + 0.1
    return most_at_once, seconds


def _solver_seconds(task: DesignTask, limit: float) -> float:
    """Return the rough cost of the search, and of the fits or yields that come after it."""
    request, candidates = task.request, max(task.request.top_k, FEWEST_FITTED)
    search, each = limit, task.solve_seconds
    if task.evaluators.model and not task.goal.poles:
        search = min(candidates * SOLVES_TO_CONFIRM * each, limit)
    after = candidates * SOLVES_TO_FIT * each * bool(request.measurement or request.errors)
    return max(search, SOLVES_TO_CONFIRM * each) + after


def _propose_all(
    seconds: float, show: Show | None, tasks: Sequence[DesignTask], progress: Progress
) -> list[Proposal]:
    propose = partial(_propose, seconds, show, progress)
    # The solver spreads its own work over the cores.
    if tasks[0].refine == "solver" or len(tasks) < 4 * core_count():
        return propose(tasks)
    size = -(-len(tasks) // (2 * core_count()))
    shares = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    return [proposal for share in map_on_cores(propose, shares) for proposal in share]


def _propose(
    seconds: float, show: Show | None, progress: Progress, tasks: Sequence[DesignTask]
) -> list[Proposal]:
    """Answer requests that differ in nothing but their curves' values."""
    task, budget = together(tasks), Budget(seconds * len(tasks), progress)
    request, model, mixture = task.request, task.evaluators.model, Mixture.for_task(task)
    most = request.top_k + SPARE_FOR_YIELD * (request.rank_by == "yield")
    most = max(most, FEWEST_FITTED) if request.measurement else most

    outcome = Outcome(task, mixture, budget, len(tasks))
    found, solver = None, task.evaluators.solver
    if mixture and task.refine == "none":
        found, outcome.filtered = component_means(task, mixture, most)
    elif not task.region.is_free.any():
        only = Trials.of(np.tile(task.region.floor, (len(tasks), 1)), np.arange(len(tasks)))
        found = Judge(task.evaluators, task.goal, task.region, budget)(only)
    elif model and not task.goal.poles:
        found = search_with_model(task, model, mixture, most, budget)
    if solver and task.region.is_free.any():
        found = _go_on_with_solver(outcome, solver, found, most, show)
    if found is None:
        raise TypeError("There is neither a model nor a solver")
    if request.measurement:
        found, outcome.fits, outcome.warnings = fit_measurement(
            task, request.measurement, found, budget
        )
    return describe(outcome, found)


def _go_on_with_solver(
    outcome: Outcome, solver: Solver, found: Checked | None, most: int, show: Show | None
) -> Checked:
    """Search on the solver for each target that has no designs yet, or whose designs fall short."""
    task, model, results = outcome.task, outcome.task.evaluators.model, []
    for target in range(outcome.targets):
        own = None if found is None else take(found, found.target == target)
        starts, patience = task.starts, PATIENCE
        if model and own is not None:
            if (further := further_starts(task, solver, model, own)) is None:
                results.append(own)
                continue
            starts, patience = np.vstack([starts, further]), PATIENCE_AFTER_MODEL
        # Each target of a batch has its own time.
        whole = outcome.budget
        budget = whole if outcome.targets == 1 else Budget(whole.seconds / outcome.targets)
        search = SolverSearch(task, solver, budget, target, own, partial(_show, outcome, show))
        best, outcome.out_of_time[target] = search.run(starts, most, patience)
        whole.solves += budget.solves * (budget is not whole)
        results.append(best)
    return join(*results)


def _show(outcome: Outcome, show: Show | None, best: Checked) -> None:
    if show and outcome.targets == 1:
        show(describe(outcome, best, is_final=False)[0])
