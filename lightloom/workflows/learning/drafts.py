"""What is settled about a model before it is trained."""

from collections.abc import Mapping
from typing import Any

from lightloom.domain.cards import ModelCard
from lightloom.domain.datasets import Dataset
from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.problems import ArrayProblem, Problem
from lightloom.domain.recipes import (
    Architecture,
    ArchitectureName,
    SpectralArchitecture,
    architecture_for,
)
from lightloom.domain.values import parse
from lightloom.workflows.learning.adaptation import is_same_shape
from lightloom.workflows.networks.array import (
    ArrayModel,
    check_architecture,
    check_array_fit,
    suits_physics,
)
from lightloom.workflows.networks.building import Model

FEWEST_SAMPLES = {"spectral": 10, "array": 20}
MANY_SAMPLES, MEMBERS = 2000, 6  # With fewer spectra, an ensemble learns them point by point.


def choose_architecture(
    problem: Problem, samples: int, name: ArchitectureName | None, changes: Mapping[str, Any]
) -> Architecture:
    """Return the named architecture, or the one that suits the data, with some changes."""
    if name and (name == "mixture") != (problem.family == "spectral"):
        raise InvalidInputError(f"It does not suit the {problem.family} family.", "architecture")
    if isinstance(problem, ArrayProblem):
        default: ArchitectureName = "physics" if suits_physics(problem) else "resnet"
        with located("network"):
            architecture = architecture_for(name or default, changes)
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


def check_size(samples: int, family: str = "array") -> None:
    if samples < FEWEST_SAMPLES[family]:
        raise InvalidInputError(
            f"It has {samples} samples. Training needs at least {FEWEST_SAMPLES[family]}.",
            "dataset",
        )


def draft_card(
    model_id: str, problem: Problem, architecture: Architecture, dataset: Dataset, seed: int
) -> ModelCard:
    """Return what is known of a model before it is trained."""
    check_size(dataset.samples, problem.family)
    return ModelCard(
        id=model_id,
        problem=problem,
        architecture=architecture,
        recipes={},
        seed=seed,
        dataset=dataset.id,
        dataset_seed=dataset.seed,
        samples=dataset.samples,
    )


def check_parent(parent: Model, problem: Problem) -> None:
    """Refuse a model whose weights do not fit a problem."""
    if parent.problem.family != problem.family:
        raise InvalidInputError(
            f"It is of the {parent.problem.family} family, and the dataset of the "
            f"{problem.family} family. Choose another model, or `train` a new one.",
            "model",
        )
    if isinstance(parent, ArrayModel) and isinstance(problem, ArrayProblem):
        check_array_fit(parent.card.architecture, parent.problem, problem)


def can_inherit(parent: Model, problem: Problem) -> bool:
    """Say whether a parent's weights serve as they are. If not, its spectra are learnt."""
    if isinstance(parent, ArrayModel) or isinstance(problem, ArrayProblem):
        return True
    return is_same_shape(parent.problem, problem) and bool(parent.ensemble or problem.simulator)
