"""The base of every domain value, and the plain types that the layers exchange."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
)

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.expressions import MAX_EXPRESSION_LENGTH

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def once_each(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


def _whole(number: Any) -> Any:
    """MATLAB writes a million as 1.0E+6."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _usual_case(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return text.upper() if len(text) == 2 else text.lower().replace("ised", "ized")


Polarization = Annotated[Literal["TE", "TM"], BeforeValidator(_usual_case)]
PurePolarization = Annotated[Literal["TE", "TM", "left", "right"], BeforeValidator(_usual_case)]
LightPolarization = Annotated[
    Literal["TE", "TM", "left", "right", "unpolarized"], BeforeValidator(_usual_case)
]
# Strict, so that `true` is not read as 1.
Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(ge=1e-30, le=1e30)]
NonNegative = Annotated[Number, Field(ge=0, le=1e30)]
Bounded = Annotated[Number, Field(ge=-1e30, le=1e30)]
Count = Annotated[int, Field(strict=True, ge=1), BeforeValidator(_whole)]
Whole = Annotated[int, Field(strict=True, ge=-1000, le=1000), BeforeValidator(_whole)]
LengthUm = Annotated[Number, Field(ge=1e-3, le=1e6)]
# A number, a parameter's name, or arithmetic of those.
Expression = Annotated[
    Annotated[Bounded, Tag("[number]")]
    | Annotated[str, Field(min_length=1, max_length=MAX_EXPRESSION_LENGTH), Tag("[text]")],
    Discriminator(lambda value: "[text]" if isinstance(value, str) else "[number]"),
]
SEED_LIMIT = 2**32
Seed = Annotated[int, Field(strict=True, ge=0, lt=SEED_LIMIT), BeforeValidator(_whole)]


def optional(description: str | None = None, **limits: Any) -> Any:
    """Return a field that is None by default, and is then left out of answers."""
    return Field(None, description=description, exclude_if=lambda value: value is None, **limits)


def one_or_several(value: Any) -> str:
    """Choose the branch of a union, so that a fault is described for that branch alone."""
    return "[several]" if isinstance(value, list | tuple) else "[one]"


class Value(BaseModel):
    """Immutable, finite and closed to unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some other fields, or refuse it."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return parse(type(self), given | changes) if changes else self


class Stored(Value):
    """A value that outlives the release which wrote it. Its version covers its files too."""

    format_version: Literal[2] = 2

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return what version 1 stored as today's fields."""
        return fields


class Refusal(Value):
    """The body of every refusal."""

    detail: str = Field(description="The field, the cause and the remedy, of up to five faults.")
    message: str = Field(description="The cause and the remedy of the first fault.")
    field: str | None = Field(description="Its path, such as `requests[2].bands[0].min`.")
    code: str = Field(description="Its kind, such as `missing`, `not_found` or `needs_job`.")


AnyValue = TypeVar("AnyValue", bound=Value)
AnyStored = TypeVar("AnyStored", bound=Stored)


# What each of pydantic's kinds of fault means to a user. The braces take the fault's context.
_PLAIN_WORDS = {
    "missing": "This is missing. Add it.",
    "extra_forbidden": "There is no such field. Remove it, or check its spelling in /docs.",
    "finite_number": "This is NaN or infinite. Give a finite number.",
    "greater_than": "Give a number above {gt:g}.",
    "greater_than_equal": "Give a number of at least {ge:g}.",
    "less_than": "Give a number below {lt:g}.",
    "less_than_equal": "Give a number of at most {le:.10g}.",
    "too_short": "This has too few items. Give at least {min_length:,}.",
    "too_long": "This has too many items. Give at most {max_length:,}.",
    "string_too_short": "This text is too short. Its least length is {min_length:,}.",
    "string_too_long": "This text is too long. Give at most {max_length:,} characters.",
    "string_pattern_mismatch": "This is not of the form {pattern}.",
    "literal_error": "There is no such choice. Use {expected}.",
    "union_tag_invalid": "There is no such {discriminator}. Use one of {expected_tags}.",
    "union_tag_not_found": "Its {discriminator} is missing. Add it.",
    "json_invalid": "This cannot be read as JSON: {error}.",
    "value_error": "{error}",
}
# A value of the wrong type, by the first word of the fault's kind, as in `int_parsing`.
_WRONG_TYPES = {
    "float": "This is not a number. Give a finite number, without quotes.",
    "int": "This is not a whole number. Give one, without quotes.",
    "bool": "Give true or false.",
    "string": "This is not text. Give it in quotes.",
    **dict.fromkeys(("list", "tuple"), "This is not a list. Give its items in square brackets."),
    **dict.fromkeys(("dict", "model"), "This is not a JSON object. Give its fields in braces."),
}


def as_refusal(fault: Mapping[str, Any]) -> InvalidInputError:
    """Put one of pydantic's errors in plain words."""
    kind = fault["type"]
    if kind in _PLAIN_WORDS:
        message = _PLAIN_WORDS[kind].format_map(fault.get("ctx", {}))
    else:
        message = _WRONG_TYPES.get(kind.split("_")[0], "This cannot be used here. See /docs.")
    # Names in brackets are the branches of a union, which mean nothing to the user.
    location = [part for part in fault["loc"] if not str(part).startswith("[")]
    refusal = InvalidInputError(message.rstrip(".") + ".", *location)
    refusal.code = {"missing": "missing", "extra_forbidden": "unknown_field"}.get(kind, "invalid")
    return refusal


def parse(kind: type[AnyValue], fields: Any) -> AnyValue:
    """Return a value, or refuse the first of its faults."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise as_refusal(error.errors()[0]) from None


def read_stored(kind: type[AnyStored], fields: Mapping[str, Any]) -> AnyStored:
    """Return a stored value, or refuse a format version that this release does not know."""
    known, version = kind.model_fields["format_version"].default, fields.get("format_version")
    if version == 1:
        fields = {**kind.from_version_1(fields), "format_version": known}
    elif version != known:
        raise InvalidInputError(
            f"This has format version {version}, but this lightloom reads up to {known}. "
            "Upgrade lightloom."
        )
    return parse(kind, fields)
