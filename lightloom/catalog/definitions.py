"""Check a user's definition of a problem, and store it."""

from functools import partial

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import add_problem, defined_problem
from lightloom.compute.plans import Plan, Progress, plan_alone
from lightloom.problems.definitions import ArrayDefinition, Definition, PeriodicDefinition
from lightloom.problems.problems import ArrayProblem


def plan_definition(catalog: Catalog, definition: Definition) -> Plan[Definition]:
    return plan_alone(partial(_define, catalog, definition), 0.1)


def _define(catalog: Catalog, definition: Definition, progress: Progress) -> Definition:
    problem, warnings = defined_problem(definition)
    add_problem(catalog.store, problem)
    kind = ArrayDefinition if isinstance(problem, ArrayProblem) else PeriodicDefinition
    return kind(**dict(problem), warnings=warnings)
