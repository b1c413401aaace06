"""What is settled about a model before it is trained."""

from collections.abc import Mapping
from typing import Any

from lightloom.arrays.surrogates import check_architecture, suits_physics
from lightloom.catalog.lookup import Catalog
from lightloom.jobs.contract.requests import FinetuneJob, TrainJob
from lightloom.learning.parents import can_inherit, check_parent
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import (
    Architecture,
    ArchitectureName,
    PhysicsArchitecture,
    ResNetArchitecture,
    SpectralArchitecture,
)
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem, Problem
from lightloom.problems.values import parse
from lightloom.storage.artifacts import new_id

FEWEST_SAMPLES = {"spectral": 10, "array": 20}
MANY_SAMPLES, MEMBERS = 2000, 6  # With fewer spectra, an ensemble learns them point by point.


def draft_card(catalog: Catalog, request: TrainJob | FinetuneJob) -> ModelCard:
    """Return the new model's card before training, or refuse the request."""
    dataset = catalog.dataset(request.dataset)
    problem = catalog.problem_of(dataset)
    if isinstance(request, TrainJob):
        architecture = choose_architecture(
            problem, dataset.samples, request.architecture, request.network
        )
        parent_id = None
    else:
        parent = catalog.model(request.model)
        check_parent(parent, problem)
        architecture, parent_id = _grown(parent.card.architecture, request), parent.card.id
        if not can_inherit(parent, problem):
            changes = {"members": MEMBERS} | request.model_dump(
                include={"components"}, exclude_none=True
            )
            architecture = choose_architecture(problem, dataset.samples, None, changes)
    for name in request.recipes.keys() - architecture.networks:
        known = " and ".join(architecture.networks)
        raise InvalidInputError(f"There is no network {name!r}. This model has {known}.", "recipes")
    check_size(dataset.samples, FEWEST_SAMPLES[problem.family])
    return ModelCard(
        id=new_id("model"),
        problem=problem,
        architecture=architecture,
        seed=request.seed,
        parent=parent_id,
        dataset=dataset.id,
        dataset_seed=dataset.seed,
        samples=dataset.samples,
    )


def choose_architecture(
    problem: Problem, samples: int, name: ArchitectureName | None, changes: Mapping[str, Any]
) -> Architecture:
    """Return the named architecture, or the one that suits the data, with some changes."""
    if name and (name == "mixture") != (problem.family == "spectral"):
        raise InvalidInputError(f"It does not suit the {problem.family} family.", "architecture")
    if isinstance(problem, ArrayProblem):
        is_physics = name == "physics" if name else suits_physics(problem)
        architecture: Architecture
        with located("network"):
            architecture = (
                parse(PhysicsArchitecture, changes)
                if is_physics
                else parse(ResNetArchitecture, changes)
            )
        check_architecture(problem, architecture)
        return architecture
    suited: dict[str, Any] = {}
    if samples < MANY_SAMPLES or problem.simulator is None:
        suited = {"members": MEMBERS, "surrogate_widths": (128,) * 3, "mixture_widths": (128,) * 3}
        suited |= {"member_widths": (160,) * 4} if samples >= MANY_SAMPLES else {}
    with located("network"):
        spectral = parse(SpectralArchitecture, suited | dict(changes))
    if spectral.members == 1 or not (spectral.members or problem.simulator):
        raise InvalidInputError(
            "An uncertainty needs at least 2. Only a problem with a solver may have 0.",
            "network",
            "members",
        )
    return spectral


def check_size(samples: int, fewest: int) -> None:
    if samples < fewest:
        raise InvalidInputError(
            f"It has {samples} samples. Training needs at least {fewest}.", "dataset"
        )


def _grown(architecture: Architecture, request: FinetuneJob) -> Architecture:
    """Return the parent's architecture, with the K that the request asks for."""
    if not isinstance(architecture, SpectralArchitecture):
        if request.components:
            raise InvalidInputError("An array's model has no mixture. Remove it.", "components")
        return architecture
    components = request.components or architecture.components
    if components < architecture.components:
        raise InvalidInputError(
            f"A model can only grow, and this has {architecture.components}.", "components"
        )
    growth = request.growth if components > architecture.components else None
    return architecture.model_copy(
        update={"components": components, "growth": growth, "choose_components": False}
    )
