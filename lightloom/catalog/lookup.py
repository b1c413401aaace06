"""Find the models, datasets and problems that requests name, whether shipped or stored."""

from functools import cache, lru_cache

import safetensors.torch

from lightloom.arrays.surrogates import ArrayModel
from lightloom.catalog.problems import defined_problem
from lightloom.design.evaluators import Evaluators, Solver
from lightloom.learning.building import Model, build_model
from lightloom.learning.spectral_model import SpectralModel
from lightloom.models.cards import ModelCard
from lightloom.models.files import read_shipped, shipped_ids
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.datasets import Dataset
from lightloom.problems.definitions import ProblemSource
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem, StoredProblem
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.values import read_stored
from lightloom.storage.store import Store


class Catalog:
    """The view of one request or task. It looks each id up once, and remembers which it used."""

    def __init__(self, store: Store, device: str = "cpu") -> None:
        self.store, self.device = store, device
        self.stored_ids_used: set[str] = set()
        self._models: dict[str, Model] = {}
        self._problems: dict[str, Problem] = {}

    def model(self, model_id: str) -> Model:
        if model_id in shipped_ids():
            return _shipped_model(model_id)
        if model_id not in self._models:
            self.store.artifacts.get("model", model_id)  # Another process may have deleted it.
            self._models[model_id] = _stored_model(self.store, model_id)
            self.stored_ids_used.add(model_id)
        return self._models[model_id]

    def dataset(self, dataset_id: str) -> Dataset:
        dataset = read_stored(Dataset, self.store.artifacts.get("dataset", dataset_id).card)
        self.stored_ids_used.add(dataset_id)
        return dataset

    def problem(self, source: ProblemSource) -> Problem:
        """Return the problem that has an id, or the one that a request's `problem` defines."""
        if not isinstance(source, str):
            if (text := source.model_dump_json()) not in self._problems:  # A batch repeats it.
                with located("problem"):
                    self._problems[text] = defined_problem(source)[0]
            return self._problems[text]
        if source in PROBLEMS:
            return PROBLEMS[source]
        if source not in self._problems:
            card = self.store.artifacts.get("problem", source).card
            self._problems[source] = read_stored(StoredProblem, card).problem
            self.stored_ids_used.add(source)
        return self._problems[source]

    def problem_of(self, dataset: Dataset) -> Problem:
        """Return the problem as a dataset solved it."""
        problem = self.problem(dataset.problem)
        return problem.at_order(dataset.multipole_order) if problem.family == "array" else problem

    def spectral_model(self, model_id: str) -> SpectralModel:
        if not isinstance(model := self.model(model_id), SpectralModel):
            raise _wrong_family(model.problem, "model")
        return model

    def spectral_source(
        self, model_id: str | None, source: ProblemSource | None
    ) -> tuple[SpectralModel | None, SpectralProblem]:
        """Return the problem that a request names, or else its model and that model's problem."""
        if source is None:
            model = self.spectral_model("absorber" if model_id is None else model_id)
            return model, model.problem
        if not isinstance(problem := self.problem(source), SpectralProblem):
            raise _wrong_family(problem, "problem")
        return None, problem

    def evaluators(self, request: SourcedRequest) -> Evaluators:
        """Return the model that a request names, if any, and its problem's solver, if any."""
        model, problem = self.spectral_source(request.model, request.problem)
        if problem.simulator is None and model is None:
            raise InvalidInputError(
                f"{problem.id} has no solver. Give a `model` that was trained on it.", "problem"
            )
        with located("problem"):
            return Evaluators(problem, solver_for(problem) if problem.simulator else None, model)

    def solver(self, problem: SpectralProblem) -> Solver:
        return solver_for(problem)

    def array_source(
        self, model_id: str | None, source: ProblemSource | None
    ) -> tuple[ArrayModel | None, ArrayProblem]:
        """Return the same as `spectral_source`, for an array."""
        if source is None:
            model = self.model("spheres-si" if model_id is None else model_id)
            if not isinstance(model, ArrayModel):
                raise _wrong_family(model.problem, "model")
            return model, model.problem
        if not isinstance(problem := self.problem(source), ArrayProblem):
            raise _wrong_family(problem, "problem")
        return None, problem

    def solvable_array(self, source: ProblemSource) -> ArrayProblem:
        problem = self.problem(source)
        if not isinstance(problem, ArrayProblem) or problem.simulator is None:
            raise InvalidInputError(f"{problem.id} is not an array with a solver. Choose one.")
        return problem

    def model_cards(self, offset: int, limit: int) -> tuple[list[ModelCard], int]:
        """Return some cards, the shipped ones first, and how many there are in all."""
        shipped = [_shipped_model(name).card for name in shipped_ids()[offset : offset + limit]]
        stored, total = self.store.artifacts.cards(
            "model", max(offset - len(shipped_ids()), 0), limit - len(shipped)
        )
        cards = shipped + [read_stored(ModelCard, each) for each in stored]
        return cards, total + len(shipped_ids())


@cache
def _shipped_model(model_id: str) -> Model:
    return build_model(*read_shipped(model_id))


@lru_cache(maxsize=16)
def _stored_model(store: Store, model_id: str) -> Model:
    artifact = store.artifacts.get("model", model_id)
    card = read_stored(ModelCard, artifact.card)
    return build_model(card, safetensors.torch.load(store.artifacts.read(artifact)))


def _wrong_family(problem: Problem, field: str) -> InvalidInputError:
    routes = "/v1/far-fields" if problem.family == "array" else "/v1/designs or /v1/spectra"
    return InvalidInputError(f"This is of the {problem.family} family. Use {routes}.", field)
