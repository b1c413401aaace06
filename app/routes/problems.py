"""What can be simulated and learnt."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import PROBLEMS
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.app.paging import PAGE_SIZE, Limit, Offset, entries
from lightloom.app.services import ServicesDep
from lightloom.catalog import problems
from lightloom.catalog.contract.entries import ProblemEntry, Renaming
from lightloom.catalog.definitions import plan_definition
from lightloom.problems.definitions import Definition
from lightloom.problems.problems import Problem
from lightloom.problems.requests import Page

router = APIRouter(prefix="/v1/problems", tags=["Problems"], route_class=JsonRoute)


@router.post("", status_code=201)
async def add_problem(
    body: Annotated[Definition, Body(openapi_examples=PROBLEMS)], inference: InferenceDep
) -> Definition:
    """Define and store your own structure or array. The same definition always gets the same id."""
    return await inference.one(plan_definition, body)


@router.get("")
def list_problems(
    services: ServicesDep, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> Page[ProblemEntry]:
    """List problems."""
    items, total = problems.list_problems(services.store, offset, limit)
    return Page[ProblemEntry](items=entries(services.store, items), total=total)


@router.get("/{problem_id}")
def read_problem(problem_id: str, services: ServicesDep) -> Problem:
    """Read a problem's parameters, bounds, constraints, axis and materials."""
    return services.catalog().problem(problem_id)


@router.patch("/{problem_id}", status_code=204)
def rename_problem(problem_id: str, body: Renaming, services: ServicesDep) -> None:
    """Give a stored problem a name."""
    problems.rename_problem(services.store, problem_id, body.name)


@router.delete("/{problem_id}", status_code=204)
def delete_problem(problem_id: str, services: ServicesDep, force: bool = False) -> None:
    """Delete a stored problem. `force` deletes it even if a stored model was trained for it."""
    problems.delete_problem(services.store, problem_id, force=force)
