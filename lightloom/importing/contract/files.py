"""Users' own files: the answers to what they leave open, and what was read from them."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lightloom.problems.responses import Quantity
from lightloom.problems.sweeps import Dropped
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Value

Scale = Literal["fraction", "percent", "dB", "amplitude", "optical_density", "negative_fraction"]


def _without_blanks(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for name in names if name.strip())


_Names = Annotated[tuple[str, ...], AfterValidator(_without_blanks)]


class Answers(Value):
    """Form fields that settle what a file leaves open. Each outranks the file."""

    quantity: Quantity | None = Field(
        None, description="What to read. Values that the file does not name are taken to be it."
    )
    holds: Quantity | None = Field(
        None, description="What the values are, if they are not `quantity` or are named wrongly."
    )
    scale: Scale | None = Field(None, description="How the values are written.")
    reflectance: float | None = Field(
        None, ge=0, le=1, description="R at every point, to turn T into absorbance."
    )
    transmittance: float | None = Field(
        None, ge=0, le=1, description="T at every point, to turn R into absorbance. 0 if opaque."
    )
    axis_unit: AxisUnit | None = Field(None, description="The unit that the axis is written in.")
    axis_column: str | None = Field(None, description="The column or array that is the axis.")
    axis_start: float | None = Field(
        None, gt=0, le=1e30, description="The first of evenly spaced points, if it has no axis."
    )
    axis_stop: float | None = Field(None, gt=0, le=1e30, description="The last of them.")
    columns: _Names = Field(
        (), description="The responses to read, by name or by column number from 1."
    )
    parameters: _Names = Field((), description="The parameters to keep.")
    port: str | None = Field(
        None, description="The lit port of S-parameters. By default the first."
    )
    runs_in: Literal["rows", "columns"] | None = Field(
        None, description="Where the runs are in an array with as many runs as points."
    )
    mask_marks: Literal["good", "bad"] | None = Field(
        None, description="Which points are true in an array or column named `mask`."
    )

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if (self.axis_start is None) != (self.axis_stop is None):
            raise ValueError("Give both `axis_start` and `axis_stop`, or neither.")
        return self


class Curve(Value):
    """One response of one run."""

    name: str = Field(description="The sample or the response, such as TE.")
    axis: list[float]
    axis_unit: AxisUnit | Literal["deg"] | None = Field(description="Null while it is not known.")
    values: list[float] = Field(description="Power fractions, or as written for `other`.")
    quantity: Quantity
    parameters: dict[str, float]


class Preview(Value):
    """What a file would give."""

    count: int = Field(description="The runs that can be used.")
    parameters: list[str] = Field(description="Those that vary, or all those of a single run.")
    fixed: dict[str, float] = Field({}, description="The other parameters.")
    units: dict[str, str] = Field({}, description="Of each parameter that has one.")
    layout: tuple[int, ...] | None = Field(None, description="Of an array: (C, N, M).")
    columns: list[str] = Field([], description="Every response that the form's `columns` can name.")
    curves: list[Curve]
    dropped: list[Dropped]
    questions: list[str] = Field(description="Each starts with the form field that answers it.")
    warnings: list[str]


class GeometryFile(Value):
    """The layout in a file, as /v1/far-fields and /v1/layouts take it."""

    geometry: list[list[list[float]]] = Field(description="C × N × M, with lengths in µm.")
    warnings: list[str] = []
