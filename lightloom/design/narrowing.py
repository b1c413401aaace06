"""Cut a problem's region down to what a request's `bounds` and `grid` leave."""

import numpy as np

from lightloom.design.contract.designs import Narrowing
from lightloom.design.grid import range_on_grid
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem


def narrow(problem: SpectralProblem, whole: Region, request: Narrowing) -> Region:
    """Refuse a request that leaves nothing."""
    steps, ranges = request.steps_for(problem), []
    for own, step, *ends in zip(problem.parameters, steps, whole.low, whole.high, strict=True):
        name, parameter = own.name, own.model_copy(update={"low": ends[0], "high": ends[1]})
        low, high = request.bounds.get(name, (parameter.low, parameter.high))
        if low > high:
            raise InvalidInputError(f"{low:g} is above {high:g}. Give [low, high].", "bounds", name)
        if high < parameter.low or low > parameter.high:
            raise InvalidInputError(
                f"The problem allows {parameter.range_text}. Choose values in that.",
                "bounds",
                name,
            )
        low, high = max(low, parameter.low), min(high, parameter.high)
        with located("grid", name):
            ranges.append((*range_on_grid(low, high, step), step))

    region = whole.narrowed(*np.array(ranges).T)
    if region.coverage and not region.allows(covering_points(region, 64, seed=0)).any():
        raise InvalidInputError(
            "No run of the sweep lies near these values, or they break a constraint. Widen them, "
            "or extend the dataset there.",
            "bounds",
        )
    if region.coverage:
        return region
    if not region.obeys_constraints(region.project((region.floor + region.ceiling) / 2)):
        involved = [
            f"{name} from {low:g} to {high:g}"
            for name, (low, high, _) in zip(problem.names, ranges, strict=True)
            if any(name in constraint.weights for constraint in problem.constraints)
        ]
        rules = " and ".join(map(str, problem.constraints))
        raise InvalidInputError(
            f"{rules} cannot hold with {' and '.join(involved)}. Widen them.", "bounds"
        )
    return region
