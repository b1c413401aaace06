"""Check a user's definition of a problem, choose its mesh, and store it."""

from functools import partial

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import add_array_problem, add_problem
from lightloom.compute.plans import Plan, Progress, plan_alone
from lightloom.design.contract.spectra import DEFAULT_ACCURACY
from lightloom.design.region import Region
from lightloom.design.sampling import sobol_designs
from lightloom.design.spectra import unconverged_warnings
from lightloom.periodic.simulators import SpectrumSimulator
from lightloom.problems.definitions import ArrayDefinition, GratingDefinition
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.parameters import Constraint
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.values import Floats

CHECKED_DESIGNS = 8
FINEST_SEARCH_LEVEL, ACCURATE_SHARE = 2, 0.99  # Every answer is refined anyway.


def plan_definition(
    catalog: Catalog, definition: GratingDefinition | ArrayDefinition
) -> Plan[GratingDefinition | ArrayDefinition]:
    seconds = 0.1 if isinstance(definition, ArrayDefinition) else 5  # The mesh is checked.
    return plan_alone(partial(_define, catalog, definition), seconds)


def _define(
    catalog: Catalog, definition: GratingDefinition | ArrayDefinition, progress: Progress
) -> GratingDefinition | ArrayDefinition:
    fields = {name: value for name, value in definition if name != "warnings"}
    if isinstance(definition, ArrayDefinition):
        array, warnings = add_array_problem(catalog.store, ArrayProblem(**fields))
        return ArrayDefinition(**dict(array), warnings=warnings)
    _check_grating(definition)
    fields["parameters"] = [
        each.model_copy(update={"unit": "nm"}) for each in definition.parameters
    ]
    fields["constraints"] = (*definition.constraints, *_ridge_within_period(definition))
    _, unconverged = _check_mesh(SpectralProblem(**fields), progress)
    problem = add_problem(catalog.store, SpectralProblem(**fields))
    return GratingDefinition(
        **dict(problem), warnings=unconverged_warnings(problem, unconverged, None)
    )


def _check_grating(definition: GratingDefinition) -> None:
    grating = definition.simulator
    lengths = [grating.period_nm, grating.width_nm, *(each.thickness_nm for each in grating.layers)]
    with located("simulator"):
        definition.check_names(used := [each for each in lengths if isinstance(each, str)])
    for index, parameter in enumerate(definition.parameters):
        if parameter.name not in used:
            raise InvalidInputError("No length uses it. Use it, or remove it.", "parameters", index)
        if parameter.unit not in ("", "nm"):
            raise InvalidInputError("Give a grating's lengths in nm.", "parameters", index, "unit")
    if definition.quantity == "other":
        raise InvalidInputError("Give absorbance, reflectance or transmittance.", "quantity")
    if definition.links or definition.responses:
        raise InvalidInputError("A grating has no `links` or `responses`. Remove them.")


def _ridge_within_period(definition: GratingDefinition) -> list[Constraint]:
    """Return period − width ≥ 0, if some design within the limits could break it."""
    weights: dict[str, float] = {}
    minimum = 0.0
    for sign, length in ((1, definition.simulator.period_nm), (-1, definition.simulator.width_nm)):
        if isinstance(length, str):
            weights[length] = weights.get(length, 0) + sign
        else:
            minimum -= sign * length
    least = sum(
        min(weights.get(each.name, 0) * end for end in (each.low, each.high))
        for each in definition.parameters
    )
    is_implied = any(r.weights == weights and r.minimum >= minimum for r in definition.constraints)
    if least >= minimum or is_implied or not any(weights.values()):
        return []
    return [Constraint(weights=weights, minimum=minimum)]


def _check_mesh(problem: SpectralProblem, progress: Progress) -> tuple[int, Floats]:
    """Return the coarsest mesh that agrees with refined solves, and where those do not converge."""
    region = Region(problem.parameters, problem.constraints)
    inner = sobol_designs(region, range(CHECKED_DESIGNS - 2), seed=0)
    corners = region.project(np.outer([-1.0, 1], np.ones(len(region.low))))
    designs = np.concatenate([inner, region.unscale(corners[region.allows(corners)])])
    with located("simulator"):
        simulator = SpectrumSimulator(problem)
    with located("parameters"):
        for design in designs:
            simulator.dimensions(design)
    solved = []
    for index, design in enumerate(designs):
        report = partial(progress, index / len(designs))
        solved.append(simulator.refine(design, DEFAULT_ACCURACY, report))
    exact, converged = map(np.array, zip(*solved, strict=True))
    is_good = converged.all(0)
    for level in range(FINEST_SEARCH_LEVEL):
        is_close = np.abs(simulator(designs, finer_by=level) - exact) <= DEFAULT_ACCURACY
        if (is_close | ~is_good).mean() >= ACCURATE_SHARE:
            return level, np.array(problem.axis)[~is_good]
    return FINEST_SEARCH_LEVEL, np.array(problem.axis)[~is_good]
