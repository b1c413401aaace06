"""Check a user's definition of a problem by solving a few of its designs, and store it."""

from functools import partial

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import add_problem, defined_problem
from lightloom.compute.plans import Plan, plan_alone
from lightloom.design.axes import unconverged_warnings
from lightloom.design.evaluators import Solver
from lightloom.design.region import Region
from lightloom.design.sampling import sobol_designs, typical_design
from lightloom.periodic.convergence import survey
from lightloom.periodic.solver import solver_for
from lightloom.problems.definitions import (
    ArrayDefinition,
    Convergence,
    Definition,
    PeriodicDefinition,
)
from lightloom.problems.errors import located
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.values import Floats

MOST_SURVEYED, SURVEY_SECONDS = 8, 5


def plan_definition(catalog: Catalog, definition: Definition) -> Plan[Definition]:
    problem, warnings = defined_problem(definition)
    if isinstance(problem, ArrayProblem):

        def store_array() -> Definition:
            return ArrayDefinition(**dict(add_problem(catalog.store, problem)), warnings=warnings)

        return plan_alone(lambda _: store_array(), 0.01)
    designs = _some_designs(solver := solver_for(problem))
    seconds = 2 * solver.seconds(designs[0], np.array(problem.axis))
    designs = designs[: int(SURVEY_SECONDS / seconds)]  # Perhaps none, of a costly cell.
    store = partial(_survey_and_store, catalog, problem, designs)
    return plan_alone(lambda _: store(), seconds * len(designs))


def _some_designs(solver: Solver) -> Floats:
    """Return feasible designs, with the lowest and the highest if they are, or refuse."""
    region = Region.of(solver.problem, solver.exists)
    with located("parameters"):
        solver.check(typical_design(region))
    if not len(region.low):
        return region.low[None]
    corners = region.project(np.array([region.floor, region.ceiling]))
    inner = sobol_designs(region, range(MOST_SURVEYED - 2), seed=0)
    return np.concatenate([inner, region.unscale(corners[region.allows(corners)])])


def _survey_and_store(catalog: Catalog, problem: SpectralProblem, designs: Floats) -> Definition:
    solver, report, warnings = solver_for(problem), None, []
    if len(designs):
        level, points = survey(solver, designs)
        report = Convergence(mesh_level=level, unconverged=tuple(points.tolist()))
        warnings = unconverged_warnings(problem, points, None, solver.accuracy)
    add_problem(catalog.store, problem)
    return PeriodicDefinition(**dict(problem), convergence=report, warnings=warnings)
