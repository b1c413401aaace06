"""A mask layout: the request."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lightloom.arrays.contract.far_fields import MAX_SIDE, Geometry
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.values import Count, LengthUm, Number

MAX_SIZE_UM = 2000  # What 32-bit coordinates reach on a grid of 1 pm.


class LayoutRequest(SourcedRequest):
    """The `design` of a grating or a cell, or an array's `geometry`."""

    design: dict[str, Number] | None = None
    geometry: Geometry | None = None
    block: Count = Field(1, le=MAX_SIDE)
    pitch_um: LengthUm | None = Field(None, description="For an array, in place of the problem's.")
    size_um: Number | None = Field(
        None, gt=0, le=MAX_SIZE_UM, description="The side of the square that a `design` fills: 100."
    )
    tone: Literal["positive", "negative"] = Field(
        "positive", description="`positive` draws the shapes or elements, `negative` the rest."
    )

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        # A problem with no parameters needs no `design`.
        has_design = self.design is not None or (self.problem and self.geometry is None)
        if bool(has_design) == (self.geometry is not None):
            raise ValueError(
                "Give either `design`, for a grating or a cell, or an array's `geometry`."
            )
        if self.geometry and self.size_um:
            raise ValueError("An array's size follows from its `geometry`. Remove `size_um`.")
        if has_design and (self.pitch_um or self.block != 1):
            raise ValueError("A `design` has no `pitch_um` or `block`. Remove them.")
        return self
