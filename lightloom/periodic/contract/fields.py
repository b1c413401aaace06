"""Fields in a cross-section: the request and its answer."""

from typing import Literal

from pydantic import Field

from lightloom.problems.values import Bounded, Count, Value

Plane = Literal["xz", "yz", "xy"]


class FieldsRequest(Value):
    """A plane through one cell. z is 0 on the substrate, and points into the superstrate."""

    at: Bounded = Field(description="The point of the axis, in `axis_unit`.")
    plane: Plane = "xz"
    position_nm: Bounded | None = Field(
        None,
        description="The third coordinate. By default the plane halves the first shape or layer.",
    )
    response: str | None = Field(None, description="Whose light it is. By default the first's.")
    points: Count = Field(101, ge=2, le=401, description="Along each side of the grid.")


class Fields(Value):
    """Each grid has a row for each of `vertical_nm`, and a column for each of `horizontal_nm`."""

    at: float
    plane: Plane
    position_nm: float
    response: str | None
    horizontal_nm: list[float] = Field(description="The plane's first coordinate, ascending.")
    vertical_nm: list[float] = Field(description="Its second, ascending.")
    electric: list[list[float]] = Field(description="|E|², over that of the incident wave.")
    magnetic: list[list[float]] = Field(description="|H|², over that of the incident wave.")
    absorbed_per_nm: list[list[float]] = Field(
        description="Its mean over the cell, integrated along z, is the absorbance."
    )
    outline: list[list[tuple[float, float]]] = Field(
        description="Lines along the structure's surfaces, as [horizontal, vertical] points."
    )
