"""What to simulate next."""

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, plan_alone
from lightloom.design.acquisition import promising, spread_out
from lightloom.design.briefs import read_brief, shared_goal
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.contract.suggestions import Suggestion, SuggestionRequest, Suggestions
from lightloom.design.narrowing import narrow
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points
from lightloom.learning.spectral_model import SpectralModel
from lightloom.problems.values import Floats

POOL, ROWS_AT_ONCE = 2048, 256
CORNERS_LEFT = (
    "The sweep leaves some corners empty, perhaps because no such structure exists, so these "
    "designs avoid them too. Give `bounds` to go there."
)


def plan_suggestions(catalog: Catalog, request: SuggestionRequest) -> Plan[Suggestions]:
    model = catalog.spectral_model(request.model)
    return plan_alone(lambda _: _suggest(model, request), seconds=0.5)


def _suggest(model: SpectralModel, request: SuggestionRequest) -> Suggestions:
    """Unlike a design, a suggestion may lie where the sweep has not been."""
    whole, warnings = Region(model.problem.parameters, model.problem.constraints), list[str]()
    if not request.bounds and len(model.open_region.walls()[1]) > len(whole.walls()[1]):
        whole, warnings = model.open_region, [CORNERS_LEFT]
    region = narrow(model.problem, whole, request)
    points = covering_points(region, POOL, request.seed)
    if request.spectrum or request.bands:
        target = request.model_dump(include={"spectrum", "axis", "axis_unit", "weights", "bands"})
        brief = read_brief(model, DesignRequest(**target))
        goal, warnings = shared_goal([brief]), warnings + brief.warnings

        def score(points: Floats) -> Floats:
            parts = np.split(points, range(ROWS_AT_ONCE, len(points), ROWS_AT_ONCE))
            only = np.zeros(1, dtype=np.intp)
            return np.concatenate([goal.score(brief.probes.surrogate(x), only) for x in parts])

        points, worth = promising(score, points, region, request.count, request.seed)
    else:
        worth = model.doubt(points) if model.ensemble else np.ones(len(points))
    points = region.scale(designs := region.unscale(points))
    # A linked ratio has no value where a bound lets its divisor be 0.
    is_allowed = region.allows(points) & np.isfinite(model.problem.whole_table(designs)).all(1)
    points, worth = points[is_allowed], worth[is_allowed]
    chosen = points[spread_out(points, worth, region.scale(model.runs), request.count)]
    if len(chosen) < request.count:
        warnings = [*warnings, f"Only {len(chosen)} new designs were found. Use a finer `grid`."]
    doubts = (
        model.doubt(chosen).tolist() if model.ensemble and len(chosen) else [None] * len(chosen)
    )
    return Suggestions(
        designs=[
            Suggestion(design=design, uncertainty=doubt)
            for design, doubt in zip(
                model.problem.whole_designs(region.unscale(chosen)), doubts, strict=True
            )
        ],
        units=model.problem.units,
        warnings=warnings,
    )
