"""What can be simulated and learnt."""

from fastapi import APIRouter

from lightloom.app.paging import PAGE_SIZE, Limit, Offset, Page
from lightloom.app.services import ServicesDep
from lightloom.domain.builtin import PROBLEMS
from lightloom.domain.errors import ConflictError
from lightloom.domain.problems import Problem

router = APIRouter(prefix="/v1/problems", tags=["Problems"])


@router.get("")
def list_problems(offset: Offset = 0, limit: Limit = PAGE_SIZE) -> Page[Problem]:
    """List problems."""
    return Page[Problem](
        items=list(PROBLEMS.values())[offset : offset + limit], total=len(PROBLEMS)
    )


@router.get("/{problem_id}")
def read_problem(problem_id: str, services: ServicesDep) -> Problem:
    """Read a problem's parameters, bounds, constraints, axis and materials."""
    return services.catalog().problem(problem_id)


@router.delete("/{problem_id}", status_code=204)
def delete_problem(problem_id: str, services: ServicesDep) -> None:
    """A built-in problem cannot be deleted."""
    problem = services.catalog().problem(problem_id)
    raise ConflictError(f"{problem.id} is built in and its shipped model needs it, so it stays.")
