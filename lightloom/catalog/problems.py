"""Stored problems."""

import numpy as np

from lightloom.arrays.dipoles.validity import sampling_warnings
from lightloom.arrays.solving import MAX_ROUTE_COST, check_bounds, check_cost
from lightloom.problems.array_setup import MAX_ORDER
from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.definitions import Definition, PeriodicDefinition
from lightloom.problems.errors import ConflictError, InvalidInputError
from lightloom.problems.problems import (
    AnyProblem,
    ArrayProblem,
    Problem,
    StoredProblem,
    named_by_content,
)
from lightloom.problems.values import read_stored
from lightloom.storage.artifacts import Artifact
from lightloom.storage.store import Store


def problem_artifacts(problem: Problem) -> list[Artifact]:
    """Return what must be stored for a problem to exist here, which is nothing for a built-in."""
    if problem.id in PROBLEMS:
        return []
    card = StoredProblem(problem=problem).model_dump(mode="json")
    return [Artifact(problem.id, "problem", card, files=[])]


def add_problem(store: Store, problem: AnyProblem) -> AnyProblem:
    problem = named_by_content(problem)
    store.artifacts.add(problem_artifacts(problem))
    return problem


def defined_problem(definition: Definition) -> tuple[Problem, list[str]]:
    """Return the problem that a user defines, with its id and any warnings, or refuse it."""
    if isinstance(definition, PeriodicDefinition):
        return definition.as_problem(), []
    return _solvable(definition.as_problem())


def add_array_problem(store: Store, problem: ArrayProblem) -> tuple[ArrayProblem, list[str]]:
    problem, warnings = _solvable(problem)
    return add_problem(store, problem), warnings


def _solvable(problem: ArrayProblem) -> tuple[ArrayProblem, list[str]]:
    """Return a problem whose every layout can be solved, at the multipole order that it needs."""
    bounds = np.array([(each.low, each.high) for each in problem.parameters]).T
    if bounds[0, 0] <= 0 or bounds.min() < 0:
        raise InvalidInputError("Give bounds above 0.", "parameters")
    setup, warnings = check_bounds(problem.setup, bounds, problem.elements, None, "parameters")
    check_cost(setup, problem.elements, MAX_ROUTE_COST, "blocks")
    warnings += sampling_warnings(setup, problem.elements)
    return named_by_content(problem.model_copy(update={"simulator": setup})), warnings


def as_defined(problem: Problem) -> Problem:
    """Return the problem that a downloaded file names. Refuse one that differs from its name."""
    variants = [problem]
    if problem.family == "array" and problem.simulator and problem.simulator.has_multipoles:
        variants += map(problem.at_order, range(1, MAX_ORDER + 1))  # A dataset can have its own.
    for each in variants:
        name = (each.family == "spectral" and each.same_as) or each.id
        if each == PROBLEMS[each.id] if each.id in PROBLEMS else named_by_content(each).id == name:
            return each
    raise InvalidInputError(f"Its problem has been changed, and is no longer {problem.id[:100]}.")


def list_problems(store: Store, offset: int, limit: int) -> tuple[list[Problem], int]:
    """Return some problems, the built-in ones first, and how many there are in all."""
    built_in = list(PROBLEMS.values())[offset : offset + limit]
    skipped, wanted = max(offset - len(PROBLEMS), 0), limit - len(built_in)
    cards, total = store.artifacts.cards("problem", skipped, wanted)
    stored = [read_stored(StoredProblem, card).problem for card in cards]
    return built_in + stored, total + len(PROBLEMS)


def rename_problem(store: Store, problem_id: str, name: str) -> None:
    if problem_id in PROBLEMS:
        raise ConflictError(f"{problem_id} is built in, so it keeps its name.")
    store.artifacts.rename("problem", problem_id, name)


def delete_problem(store: Store, problem_id: str, *, force: bool) -> None:
    if problem_id in PROBLEMS:
        raise ConflictError(
            f"{problem_id} is built in and its shipped model needs it, so it stays."
        )
    store.artifacts.delete("problem", problem_id, force=force)
