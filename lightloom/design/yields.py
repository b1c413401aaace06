"""Fabrication yield."""

from functools import partial

import numpy as np

from lightloom.compute.plans import Plan, Progress, plan_alone
from lightloom.design.axes import describe_axis
from lightloom.design.contract.yields import Yield, YieldAnswer, YieldRequest
from lightloom.design.evaluators import Evaluators, Lookup, check_design
from lightloom.design.fabrication.nearby import Nearby, UnknownYieldError
from lightloom.design.fabrication.production import Draws, Production, within_reach
from lightloom.design.fabrication.shares import interval
from lightloom.design.goal import Goal
from lightloom.design.limits import Limit, read_bands
from lightloom.design.search.trials import Budget
from lightloom.design.tasks import DesignTask
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Floats

CANDIDATE_DRAWS, USUAL_SOLVES = 2000, 60
PERCENTILES = (5, 50, 95)
SPREAD_DRAWS, SPREAD_VALUES, SPREAD_SECONDS, FEWEST_SPREAD_SOLVES = 2000, 5_000_000, 0.2, 32


def candidate_yield(task: DesignTask, design: Floats, budget: Budget) -> Yield | None:
    """Return the yield of a candidate. All candidates get the same draws, so that they compare."""
    draws = Draws.around(
        task.evaluators, design, task.request.errors or {}, CANDIDATE_DRAWS, seed=0
    )
    if not draws.exists.any():
        return Yield(share=0, interval=interval(0, CANDIDATE_DRAWS))
    try:
        production = Production(task.evaluators, Goal(limits=task.goal.limits), draws)
    except UnknownYieldError:
        return None
    found = production.estimate()
    budget.solves += production.solved
    return Yield(share=found.share, interval=found.interval)


def plan_yield(lookup: Lookup, request: YieldRequest) -> Plan[YieldAnswer]:
    """Check one request, and plan its answer."""
    evaluators = lookup.evaluators(request)
    problem, solver = evaluators.problem, evaluators.solver
    limits = read_bands(problem, evaluators.spans, request.bands, request.axis_unit)
    if request.engine == "solver" and not solver:
        raise InvalidInputError(f"{problem.id} has no solver. Use `auto`.", "engine")
    with located("errors"):
        problem.check_names(request.errors)
    solves = request.draws if request.engine == "solver" else USUAL_SOLVES
    seconds, memory_bytes = 0.5, 0
    with located("design"):
        design = np.array(problem.ordered(request.design))
        if not solver and (violations := problem.violations(request.design)):
            raise InvalidInputError(f"There is no solver, and {violations[0]}. Stay within bounds.")
    if solver:
        check_design(solver, design, "design")
        seconds += solves * solver.seconds(design, np.array(problem.axis), level=0)
        memory_bytes = solver.memory_bytes(design)
    answer = partial(_answer, evaluators, limits, design, request, solves)
    return plan_alone(answer, seconds, memory_bytes)


def _answer(
    evaluators: Evaluators,
    limits: tuple[Limit, ...],
    design: Floats,
    request: YieldRequest,
    usual_solves: int,
    progress: Progress,
) -> YieldAnswer:
    problem, solver = evaluators.problem, evaluators.solver
    draws = Draws.around(evaluators, design, request.errors, request.draws, request.seed)
    if not draws.exists.any():
        raise InvalidInputError(
            "They are so large that no device can be computed. Check their unit.", "errors"
        )

    def on_solved(count: int) -> None:
        progress(count / max(usual_solves, count + USUAL_SOLVES))

    production = Production(evaluators, Goal(limits=limits), draws, on_solved)
    found = production.solve_all() if request.engine == "solver" else production.estimate()
    shares = dict(zip(problem.names, production.importance().tolist(), strict=True))

    axis, is_beyond = np.array(problem.axis), ~draws.is_inside
    warnings = solver.notes(design, axis) if solver else []
    if (impossible := 1 - draws.exists.mean()) > 0.005:
        warnings = [
            f"About {impossible:.0%} of the devices cannot exist, as with a negative thickness, "
            "and fail.",
            *warnings,
        ]
    if not solver and is_beyond.mean() > 0.005:
        beyond = f"{is_beyond.mean():.0%} of the devices lie beyond what the sweep covers"
        warnings.append(f"{beyond}, so their verdict is a guess. The interval allows for that.")
    return YieldAnswer(
        share=found.share,
        interval=found.interval,
        most_important=max(shares, key=shares.__getitem__) if any(shares.values()) else None,
        importance=shares,
        spread={
            f"p{rank}": problem.by_response(values)
            for rank, values in zip(PERCENTILES, _spread(evaluators, draws), strict=True)
        },
        beyond_bounds=int(is_beyond.sum()),
        solved=production.solved,
        disagreed=found.disagreed,
        warnings=warnings,
        **describe_axis(problem, axis, request.axis_unit),
    )


def _spread(evaluators: Evaluators, draws: Draws) -> Floats:
    """Return percentiles of the first draws' values: (percentile, response, point).

    A model gives those within its bounds, and the solver as many of the others as it has time for.
    """
    problem, solver, model = evaluators.problem, evaluators.solver, evaluators.model
    axis, nominal = np.array(problem.axis), draws.nominal[None]
    most = min(SPREAD_DRAWS, SPREAD_VALUES // (len(axis) * len(problem.observed)))
    designs = draws.designs[draws.exists][:most]
    is_solved = np.full(len(designs), solver is not None)
    if model:
        is_solved &= ~draws.is_inside[draws.exists][:most]
    exact = evaluators.best.estimate(nominal, axis).values
    changes = np.empty((len(designs), *exact.shape[1:]))
    if solver and is_solved.any():
        nearby = Nearby(solver, draws.nominal, axis)
        is_kept = is_solved.cumsum() <= max(SPREAD_SECONDS / nearby.seconds, FEWEST_SPREAD_SOLVES)
        designs, is_solved, changes = designs[is_kept], is_solved[is_kept], changes[is_kept]
        changes[is_solved] = problem.differences(nearby(designs[is_solved]), exact)
    if model and not is_solved.all():
        guessed = model.on(axis)(
            within_reach(evaluators, np.vstack([nominal, designs[~is_solved]]))
        )
        changes[~is_solved] = problem.differences(guessed[1:], guessed[0])
    return problem.confined(exact + np.percentile(changes, PERCENTILES, axis=0))
