"""Users' own files: the answers to what they leave open, and what was read from them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lightloom.problems.responses import Quantity
from lightloom.problems.sweeps import Dropped
from lightloom.problems.units import UNITS, AxisUnit, unit_name
from lightloom.problems.values import Value

Scale = Literal["fraction", "percent", "dB", "amplitude", "optical_density", "negative_fraction"]
Wanted = Literal[Quantity, "all"]


def _without_blanks(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for name in names if name.strip())


def _known_unit(spelling: str) -> str:
    if not (name := unit_name(spelling)):
        raise ValueError(f"This unit is not known. Give one of {', '.join(UNITS)}.")
    return name


def _known_encoding(name: str) -> str:
    try:
        b"\xff\xfe".decode(name, "replace")
    except (LookupError, ValueError):
        raise ValueError("This encoding is not known. Give one such as utf-8 or cp1251.") from None
    return name


def _by_sign(text: Any) -> Any:
    """Only the sign counts, so exp(jwt), e^{+iωt} and +j are all the same."""
    if isinstance(text, str) and re.search(r"[ij]", text := text.lower()):
        return "exp(-iwt)" if re.search("[-−]", text) else "exp(+jwt)"
    return text


_Names = Annotated[tuple[str, ...], AfterValidator(_without_blanks)]
UnitName = Annotated[str, AfterValidator(_known_unit), Field(json_schema_extra={"enum": [*UNITS]})]
TimeConvention = Annotated[Literal["exp(-iwt)", "exp(+jwt)"], BeforeValidator(_by_sign)]


class TextAnswers(Value):
    """What every upload of text can say."""

    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        None, description="Of a text file, such as `cp1251`. By default it is detected."
    )


class Answers(TextAnswers):
    """Form fields that settle what a file leaves open. Each outranks the file."""

    quantity: Wanted | None = Field(
        None,
        description="What to read, or `all` that the file names. Values that it does not name "
        "are taken to be it.",
    )
    holds: Quantity | None = Field(
        None, description="What the values are, if they are not `quantity` or are named wrongly."
    )
    scale: Scale | None = Field(None, description="How powers are written.")
    phase_unit: Literal["deg", "rad"] | None = Field(None, description="How phases are written.")
    time_convention: TimeConvention | None = Field(
        None, description="Of phases. HFSS, CST and COMSOL write `exp(+jwt)`."
    )
    reflectance: float | None = Field(
        None, ge=0, le=1, description="R at every point, to turn T into absorbance."
    )
    transmittance: float | None = Field(
        None, ge=0, le=1, description="T at every point, to turn R into absorbance. 0 if opaque."
    )
    axis_unit: UnitName | None = Field(None, description="The unit that the axis is written in.")
    axis_column: str | None = Field(None, description="The column or array that is the axis.")
    axis_start: float | None = Field(
        None,
        ge=-1e30,
        le=1e30,
        description="If it has no axis: the first of evenly spaced points, or the only one.",
    )
    axis_stop: float | None = Field(None, ge=-1e30, le=1e30, description="The last of them.")
    columns: _Names = Field(
        (), description="The responses to read, by name or by column number from 1."
    )
    parameters: _Names = Field((), description="The parameters to keep.")
    conditions: _Names = Field(
        (), description="Columns, such as an angle, each of whose values gives a response."
    )
    free: _Names = Field((), description="Parameters to keep free, though they follow others.")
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
        if self.axis_start is None and self.axis_stop is not None:
            raise ValueError("Give `axis_start` too.")
        return self


class MaterialAnswers(TextAnswers):
    """Form fields that settle what a table of optical constants leaves open."""

    axis_unit: UnitName | None = Field(None, description="If the file does not say it.")
    holds: Literal["n", "k", "nk", "permittivity"] | None = Field(
        None, description="What stands beside the axis, in a file with no headings."
    )


class Prompt(Value):
    """An open question, with all that a form needs to ask it."""

    field: str = Field(description="The form field that answers it.")
    text: str
    kind: Literal["choice", "choices", "number"] = Field(description="One choice, or several.")
    choices: list[str]

    def __str__(self) -> str:
        return f"{self.field}: {self.text}"


class FoundLink(Value):
    """A column that follows others. Naming it in `free` overrules that."""

    name: str
    text: str


class Curve(Value):
    """One response of one run."""

    name: str = Field(description="The sample or the response, such as TE.")
    axis: list[float]
    axis_unit: AxisUnit | None = Field(description="Null while it is not known.")
    values: list[float] = Field(description="Fractions, degrees, or as written for `other`.")
    quantity: Quantity
    parameters: dict[str, float]


class Preview(Value):
    """What a file would give."""

    count: int = Field(description="The runs that can be used.")
    parameters: list[str] = Field(description="Those that vary, or all those of a single run.")
    fixed: dict[str, float] = Field({}, description="The other parameters.")
    units: dict[str, str] = Field({}, description="Of each parameter that has one.")
    links: list[FoundLink] = Field([], description="The parameters that follow others.")
    layout: tuple[int, ...] | None = Field(None, description="Of an array: (C, N, M).")
    columns: list[str] = Field([], description="Every response that the form's `columns` can name.")
    curves: list[Curve]
    dropped: list[Dropped]
    questions: list[str] = Field(description="Each starts with the form field that answers it.")
    prompts: list[Prompt] = Field([], description="The same questions, with their choices.")
    warnings: list[str]


class GeometryFile(Value):
    """The layout in a file, as /v1/far-fields and /v1/layouts take it."""

    geometry: list[list[list[float]]] = Field(description="C × N × M, with lengths in µm.")
    warnings: list[str] = []
