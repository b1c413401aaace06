"""A user's own problem: the request and its answer."""

from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.values import Count, Positive, Value

MAX_SOLVED_POINTS = 1001


class AxisRange(Value):
    """Evenly spaced points, with both ends."""

    start: Positive
    stop: Positive
    points: Count = Field(101, le=MAX_SOLVED_POINTS)


class GratingDefinition(SpectralProblem):
    """A grating. A problem as it is read can be changed and sent back: it gets a new id."""

    id: str = ""
    axis: tuple[Positive, ...] = Field(
        min_length=1, max_length=MAX_SOLVED_POINTS, description="Or `{start, stop, points}`."
    )
    simulator: PeriodicSetup
    warnings: list[str] = Field([], description="In the answer: what the check of the mesh found.")

    @field_validator("axis", mode="before", json_schema_input_type=list[float] | AxisRange)
    @classmethod
    def _spread_range(cls, axis: Any) -> Any:
        # By now a lone object has become a list of one.
        if not (isinstance(axis, list) and len(axis) == 1 and isinstance(axis[0], dict)):
            return axis
        even = AxisRange(**axis[0])
        return [float(f"{x:.12g}") for x in np.linspace(even.start, even.stop, even.points)]

    @model_validator(mode="before")
    @classmethod
    def _assume_nanometres(cls, fields: Any) -> Any:
        return (
            {"axis_unit": "nm", "quantity": "absorbance", **fields}
            if isinstance(fields, dict)
            else fields
        )


class ArrayDefinition(ArrayProblem):
    """An array, such as a copy of a built-in one with another material, light or substrate."""

    id: str = ""
    simulator: ArraySetup
    warnings: list[str] = []


def _family(definition: Any) -> str:
    is_array = (
        "blocks" in definition if isinstance(definition, dict) else hasattr(definition, "blocks")
    )
    return "[array]" if is_array else "[grating]"


Definition = Annotated[
    Annotated[GratingDefinition, Tag("[grating]")] | Annotated[ArrayDefinition, Tag("[array]")],
    Discriminator(_family),
]


class MaterialPage(Value):
    """One page of the refractiveindex.info database."""

    material: str = Field(description="The name that a layer takes.")
    title: str
    range_um: tuple[float, float]
    has_k: bool = Field(description="If not, it is taken to be lossless.")
    comments: str
    credit: str = Field(description="The publication, and the database.")
