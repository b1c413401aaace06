"""Fabrication yield."""

from functools import partial

import numpy as np

from lightloom.compute.plans import Plan, Progress, plan_alone
from lightloom.design.axes import describe_axis
from lightloom.design.contract.yields import Yield, YieldAnswer, YieldRequest
from lightloom.design.evaluators import Evaluators, Lookup
from lightloom.design.limits import Limit, read_bands
from lightloom.design.production import Production, UnknownYieldError
from lightloom.design.tasks import DesignTask
from lightloom.design.trials import Budget
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Floats

CANDIDATE_DRAWS, USUAL_SOLVES = 2000, 60
PERCENTILES = (5, 50, 95)


def candidate_yield(task: DesignTask, design: Floats, budget: Budget) -> Yield | None:
    """Return the yield of a candidate. All candidates get the same draws, so that they compare."""
    errors, limits = task.request.errors or {}, task.goal.limits
    try:
        production = Production(
            task.evaluators, limits, design, errors, draws=CANDIDATE_DRAWS, seed=0
        )
    except UnknownYieldError:
        return None
    found = production.estimate()
    budget.solves += production.solves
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
        if solver:
            solver.check(design)
            seconds += solves * solver.seconds(design, np.array(problem.axis), level=0)
            memory_bytes = solver.memory_bytes(design)
        elif violations := problem.violations(request.design):
            raise InvalidInputError(f"There is no solver, and {violations[0]}. Stay within bounds.")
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
    production = Production(
        evaluators,
        limits,
        design,
        request.errors,
        draws=request.draws,
        seed=request.seed,
        progress=lambda solves: progress(solves / max(usual_solves, solves + USUAL_SOLVES / 2)),
    )
    if not production.exists.any():
        raise InvalidInputError(
            "They are so large that no device can be computed. Check their unit.", "errors"
        )
    found = production.solve_all() if request.engine == "solver" else production.estimate()
    shares = dict(zip(problem.names, production.importance(found).tolist(), strict=True))

    axis, is_beyond = np.array(problem.axis), ~production.is_inside
    warnings = solver.notes(design, axis) if solver else []
    if (impossible := 1 - production.exists.mean()) > 0.005:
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
            for rank, values in zip(PERCENTILES, production.spread(found, PERCENTILES), strict=True)
        },
        beyond_bounds=int(is_beyond.sum()),
        solved=production.solved,
        disagreed=found.disagreed if solver else 0,
        warnings=warnings,
        **describe_axis(problem, axis, request.axis_unit),
    )
