"""What to simulate next."""

import numpy as np

from lightloom.compute.plans import Plan, plan_alone
from lightloom.design.acquisition import promising, spread_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.contract.suggestions import Suggestion, SuggestionRequest, Suggestions
from lightloom.design.evaluators import Evaluators, Lookup, Model
from lightloom.design.narrowing import narrow
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points
from lightloom.design.search.objectives import Guide
from lightloom.design.tasks import read_task
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

POOL, ROWS_AT_ONCE, MOST_POINTS = 2048, 256, 1024
CORNERS_LEFT = (
    "The sweep leaves some corners empty, perhaps because no such structure exists, so these "
    "designs avoid them too. Give `bounds` to go there."
)


def plan_suggestions(lookup: Lookup, request: SuggestionRequest) -> Plan[Suggestions]:
    evaluators = lookup.evaluators(request)
    if (model := evaluators.model) is None:
        raise InvalidInputError(
            "Suggestions improve a `model`. With the solver alone, ask for designs.", "problem"
        )
    return plan_alone(lambda _: _suggest(evaluators, model, request), seconds=0.5)


def _suggest(evaluators: Evaluators, model: Model, request: SuggestionRequest) -> Suggestions:
    """Unlike a design, a suggestion may lie where the sweep has not been."""
    problem, solver, warnings = evaluators.problem, evaluators.solver, list[str]()
    whole = Region.of(problem, solver.exists if solver else None)
    if not request.bounds and len(model.open_region.walls()[1]) > len(whole.walls()[1]):
        whole, warnings = model.open_region, [CORNERS_LEFT]
    region = narrow(problem, whole, request)
    points = covering_points(region, POOL, request.seed)
    if request.spectrum or request.bands:
        target = request.model_dump(include={"spectrum", "axis", "axis_unit", "weights", "bands"})
        task = read_task(evaluators, DesignRequest(**target))
        guide = Guide.by_model(model, task.goal.thinned(MOST_POINTS), region)
        warnings += task.warnings

        def score(points: Floats) -> Floats:
            parts = np.split(points, range(ROWS_AT_ONCE, len(points), ROWS_AT_ONCE))
            only = np.zeros(1, dtype=np.intp)
            return np.concatenate([guide.goal.score(guide(part, only)) for part in parts])

        points, worth = promising(score, points, region, request.count, request.seed)
    elif model.has_ensemble:
        worth = model.rms_uncertainty(region.physical(points))
    else:
        worth = np.ones(len(points))
    points = region.scale(designs := region.unscale(points))
    # A linked ratio has no value where a bound lets its divisor be 0.
    is_allowed = region.allows(points) & np.isfinite(problem.whole_table(designs)).all(1)
    points, worth = points[is_allowed], worth[is_allowed]
    chosen = region.unscale(
        points[spread_out(points, worth, region.scale(model.runs), request.count)]
    )
    if len(chosen) < request.count:
        warnings.append(f"Only {len(chosen)} new designs were found. Use a finer `grid`.")
    doubts = [None] * len(chosen)
    if model.has_ensemble and len(chosen):
        doubts = model.rms_uncertainty(chosen).tolist()
    return Suggestions(
        designs=[
            Suggestion(design=design, uncertainty=doubt)
            for design, doubt in zip(problem.whole_designs(chosen), doubts, strict=True)
        ],
        units=problem.units,
        warnings=warnings,
    )
