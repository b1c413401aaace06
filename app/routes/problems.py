"""What can be simulated and learnt."""

from fastapi import APIRouter

from lightloom.app.paging import PAGE_SIZE, Limit, Offset, Page
from lightloom.app.services import ServicesDep
from lightloom.domain.problems import Problem
from lightloom.workflows import problems

router = APIRouter(prefix="/v1/problems", tags=["Problems"])


@router.get("")
def list_problems(
    services: ServicesDep, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> Page[Problem]:
    """List problems."""
    items, total = problems.list_problems(services.store, offset, limit)
    return Page[Problem](items=items, total=total)


@router.get("/{problem_id}")
def read_problem(problem_id: str, services: ServicesDep) -> Problem:
    """Read a problem's parameters, bounds, constraints, axis and materials."""
    return services.catalog().problem(problem_id)


@router.delete("/{problem_id}", status_code=204)
def delete_problem(problem_id: str, services: ServicesDep, force: bool = False) -> None:
    """Delete a stored problem. `force` deletes it even if a stored model was trained for it."""
    problems.delete_problem(services.store, problem_id, force=force)
