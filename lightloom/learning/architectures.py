"""Choose the networks of a new model."""

from collections.abc import Mapping
from typing import Any

from lightloom.arrays.surrogates import check_architecture, suits_physics
from lightloom.learning.building import Model
from lightloom.learning.parents import can_inherit, check_parent
from lightloom.models.recipes import (
    Architecture,
    ArchitectureName,
    Growth,
    PhysicsArchitecture,
    ResNetArchitecture,
    SpectralArchitecture,
)
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.json_input import read_json
from lightloom.problems.problems import ArrayProblem, Problem

MANY_SAMPLES, MEMBERS = 2000, 6  # With fewer spectra, an ensemble learns them point by point.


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
            kind = PhysicsArchitecture if is_physics else ResNetArchitecture
            architecture = read_json(kind, dict(changes))
        check_architecture(problem, architecture)
        return architecture
    suited: dict[str, Any] = {}
    if samples < MANY_SAMPLES or problem.simulator is None:
        suited = {"members": MEMBERS, "surrogate_widths": [128] * 3, "mixture_widths": [128] * 3}
        suited |= {"member_widths": [160] * 4} if samples >= MANY_SAMPLES else {}
    with located("network"):
        spectral: SpectralArchitecture = read_json(SpectralArchitecture, suited | dict(changes))
    if spectral.members == 1 or not (spectral.members or problem.simulator):
        raise InvalidInputError(
            "An uncertainty needs at least 2. Only a problem with a solver may have 0.",
            "network",
            "members",
        )
    return spectral


def child_architecture(
    parent: Model, problem: Problem, samples: int, components: int | None, growth: Growth
) -> Architecture:
    """Return a parent's architecture with a K of `components`, or a new one if it does not fit."""
    check_parent(parent, problem)
    architecture = parent.card.architecture
    if not isinstance(architecture, SpectralArchitecture):
        if components:
            raise InvalidInputError("An array's model has no mixture. Remove it.", "components")
        return architecture
    if not can_inherit(parent, problem):
        changes = {"components": components} if components else {}
        return choose_architecture(problem, samples, None, changes | {"members": MEMBERS})
    components = components or architecture.components
    if components < architecture.components:
        raise InvalidInputError(
            f"A model can only grow, and this has {architecture.components}.", "components"
        )
    grown = growth if components > architecture.components else None
    return architecture.model_copy(
        update={"components": components, "growth": grown, "choose_components": False}
    )


def check_size(samples: int, fewest: int) -> None:
    if samples < fewest:
        raise InvalidInputError(
            f"It has {samples} samples. Training needs at least {fewest}.", "dataset"
        )
