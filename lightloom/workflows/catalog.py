"""Find the models and problems that requests name."""

from functools import cache
from typing import TypeVar

from lightloom.domain.builtin import PROBLEMS
from lightloom.domain.errors import InvalidInputError, NotFoundError
from lightloom.domain.problems import ArrayProblem, SpectralProblem
from lightloom.models.files import SHIPPED, read_model, shipped_ids
from lightloom.workflows.models import ArrayModel, Model, SpectralModel, build_model

AnyModel = TypeVar("AnyModel", SpectralModel, ArrayModel)
AnyProblem = TypeVar("AnyProblem", SpectralProblem, ArrayProblem)

_ROUTES = {"spectral": "/v1/designs or /v1/spectra", "array": "/v1/far-fields"}


class Catalog:
    """The models and problems that this service can use."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self._shipped_ids = shipped_ids()

    def model(self, model_id: str, family: type[AnyModel]) -> AnyModel:
        if model_id not in self._shipped_ids:
            raise NotFoundError(
                f"There is no model {model_id!r}. Use one of {', '.join(self._shipped_ids)}.",
                "model",
            )
        model = _shipped_model(model_id)
        if not isinstance(model, family):
            raise _wrong_family(model_id, model.problem.family, "model")
        return model

    def problem(self, problem_id: str, family: type[AnyProblem]) -> AnyProblem:
        if problem_id not in PROBLEMS:
            raise NotFoundError(
                f"There is no problem {problem_id!r}. Use one of {', '.join(PROBLEMS)}.", "problem"
            )
        problem = PROBLEMS[problem_id]
        if not isinstance(problem, family):
            raise _wrong_family(problem_id, problem.family, "problem")
        return problem


@cache
def _shipped_model(model_id: str) -> Model:
    return build_model(*read_model(SHIPPED, model_id))


def _wrong_family(name: str, family: str, field: str) -> InvalidInputError:
    return InvalidInputError(f"{name} is of the {family} family. Use {_ROUTES[family]}.", field)
