"""A model's card: everything about it except the weights."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from pydantic import Field

from lightloom.models.recipes import Architecture, Recipe
from lightloom.problems.materials import Material, Medium
from lightloom.problems.permittivity import permittivity
from lightloom.problems.problems import Problem, upgraded_problem
from lightloom.problems.values import Stored, Value, parse

FORMER_OPAQUE_K, NOTICEABLE_CHANGE = 1e-3, 3e-3


class Scaling(Value):
    """Networks see a response as (value − mean) / spread. Designs are scaled by their bounds."""

    mean: float = 0.0
    spread: float = Field(1.0, gt=0)


class ModelCard(Stored):
    """What a model is for, how it was made and how well it does."""

    id: str
    problem: Problem
    architecture: Architecture
    scaling: Scaling = Scaling()
    response_scalings: dict[str, Scaling] = Field(
        {}, description="Of the responses whose scaling is not `scaling`."
    )
    recipes: dict[str, Recipe] = Field({}, description="One for each network.")
    seed: int
    parent: str | None = Field(None, description="The model whose weights training started from.")
    dataset: str
    dataset_seed: int = Field(description="It also decides which rows are held out.")
    samples: int = Field(description="Training, validation and held-out rows together.")
    scores: dict[str, float] = Field({}, description="Measured on the held-out rows.")
    response_scores: dict[str, dict[str, float]] = Field(
        {}, description="The same for each of several responses, in its own unit."
    )
    held_out_values: dict[str, list[float]] = Field(
        {}, description="For a sweep on a grid, the values whose runs were all held out."
    )
    warnings: list[str] = []

    @property
    def scalings(self) -> list[Scaling]:
        """That of each response of a spectral problem."""
        return [self.response_scalings.get(name, self.scaling) for name in self._responses]

    def with_scalings(self, scalings: Sequence[Scaling]) -> Self:
        pairs = zip(self._responses, scalings, strict=True)
        named = {name: each for name, each in pairs if each != scalings[0]}
        return self.model_copy(update={"scaling": scalings[0], "response_scalings": named})

    @property
    def _responses(self) -> tuple[str, ...]:
        return (self.problem.responses if self.problem.family == "spectral" else ()) or ("",)

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        kept = {
            name: fields[name] for name in fields.keys() - {"format_version", "typical_layouts"}
        }
        card = parse(cls, kept | {"problem": upgraded_problem(fields.get("problem"))})
        return dict(card) | {"warnings": card.warnings + substrate_warnings(card.problem)}


def substrate_warnings(problem: Problem) -> list[str]:
    """Say if the solver no longer gives what format version 1 stored for a problem.

    Then, a substrate passed all the light that entered it, or none if its k was above a threshold.
    Now it passes exp(−4πk depth / λ) of it.
    """
    material: Medium
    what: str
    if problem.family == "array" and (array := problem.simulator) and array.substrate:
        material, depth_um, what = array.substrate.material, array.substrate_depth_um, "far field"
        wavelength_nm = np.array([1000 * array.wavelength_um])
    elif problem.family == "spectral" and problem.simulator and problem.quantity != "reflectance":
        material, depth_um = problem.simulator.substrate, problem.simulator.substrate_depth_um
        wavelength_nm, what = problem.wavelengths_nm(), problem.quantity
    else:
        return []
    k = np.sqrt(permittivity(cast(Material, material), wavelength_nm)).imag
    passed = np.exp(-4 * np.pi * k * 1000 * depth_um / wavelength_nm)
    changed_nm = wavelength_nm[np.abs(passed - (k <= FORMER_OPAQUE_K)) > NOTICEABLE_CHANGE]
    if not len(changed_nm):
        return []
    low, high = changed_nm.min(), changed_nm.max()
    where = f"between {low:g} and {high:g} nm" if low < high else f"at {low:g} nm"
    return [
        f"Its data is from before `substrate_depth_um`, which changes the {what} {where}. There "
        "the model differs from the solver. Generate a new dataset, and fine-tune on it."
    ]
