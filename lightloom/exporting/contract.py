"""A mask layout: the request."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lightloom.arrays.contract.far_fields import MAX_SIDE, Geometry
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.values import Count, LengthUm, Number

MAX_SIZE_UM = 2000  # What 32-bit coordinates reach on a grid of 1 pm.


class LayoutRequest(SourcedRequest):
    """A grating's `design`, or an array's `geometry`."""

    design: dict[str, Number] | None = None
    geometry: Geometry | None = None
    block: Count = Field(1, le=MAX_SIDE)
    pitch_um: LengthUm | None = Field(None, description="For an array, in place of the problem's.")
    size_um: Number | None = Field(None, gt=0, le=MAX_SIZE_UM, description="A grating's side: 100.")
    tone: Literal["positive", "negative"] = Field(
        "positive", description="`positive` draws the ridges or elements, `negative` the rest."
    )

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        if (self.design is None) == (self.geometry is None):
            raise ValueError("Give either `design`, for a grating, or `geometry`, for an array.")
        if self.geometry and self.size_um:
            raise ValueError("An array's size follows from its `geometry`. Remove `size_um`.")
        if self.design is not None and (self.pitch_um or self.block != 1):
            raise ValueError("A grating has no `pitch_um` or `block`. Remove them.")
        return self
