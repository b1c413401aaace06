"""The base of every domain value, and the plain types that the layers exchange."""

import re
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetCoreSchemaHandler,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.expressions import MAX_EXPRESSION_LENGTH

MAX_FIELDS = 100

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


def _stop_at_first_fault(schema: Any) -> None:
    """Describing each of a million bad items would take gigabytes."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = [part for name, part in schema.items() if name not in ("default", "metadata")]
    for part in schema if isinstance(schema, list) else ():
        _stop_at_first_fault(part)


class Value(BaseModel):
    """Immutable, finite and closed to unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some other fields, or refuse it."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return parse(type(self), given | changes) if changes else self

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        _stop_at_first_fault(schema := handler(source))
        return schema

    @model_validator(mode="before")
    @classmethod
    def _read_as_matlab_writes(cls, fields: Any) -> Any:
        """MATLAB has no list of one, and writes an unset field as an empty list."""
        if not isinstance(fields, dict):
            return fields
        if len(fields) > MAX_FIELDS:
            raise ValueError(f"This has {len(fields):,} fields. See /docs for those that it takes.")
        lists, optional = _list_fields(cls), _optional_fields(cls)
        return {
            name: [value] if isinstance(value, lists.get(name, ())) else value
            for name, value in fields.items()
            if not (isinstance(value, list) and not value and name in optional)
        }


@cache
def _optional_fields(kind: type[Value]) -> set[str]:
    return {name for name, field in kind.model_fields.items() if not field.is_required()}


@cache
def _list_fields(kind: type[Value]) -> dict[str, tuple[type, ...]]:
    """For each field that takes a list, the types that can only be one item of it."""

    def forms(annotation: Any) -> list[Any]:
        origin, parts = get_origin(annotation) or annotation, get_args(annotation)
        if origin in (Union, UnionType, Annotated):
            return [
                form for part in parts[: 1 if origin is Annotated else None] for form in forms(part)
            ]
        return [origin]

    taken = {name: forms(field.annotation) for name, field in kind.model_fields.items()}
    return {
        name: (int, float, str) if dict in own else (int, float, str, dict)
        for name, own in taken.items()
        if (list in own or tuple in own) and not {int, float, str} & set(own)
    }


class Stored(Value):
    """A value that outlives the release which wrote it. Its version covers its files too."""

    format_version: Literal[2] = 2

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return what version 1 stored as today's fields."""
        return fields


AnyValue = TypeVar("AnyValue", bound=Value)
AnyStored = TypeVar("AnyStored", bound=Stored)

_PLAIN_WORDS = {
    "extra_forbidden": "There is no such field. Remove it, or check its spelling in /docs.",
    "finite_number": "This is NaN or infinite. Give a finite number.",
    "float_type": "This is not a number. Give a finite number, without quotes.",
    "missing": "This is missing. Add it.",
    "model_attributes_type": "Send a JSON object, with Content-Type: application/json.",
}


def as_refusal(fault: Mapping[str, Any]) -> InvalidInputError:
    """Put one of pydantic's errors in plain words."""
    message = _PLAIN_WORDS.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    message = re.sub(r"\d*\.?0{10,}\d*", lambda digits: f"{float(digits[0]):g}", message)
    # Names in brackets are the branches of a union, which mean nothing to the user.
    location = [part for part in fault["loc"] if not str(part).startswith("[")]
    return InvalidInputError(message.rstrip(".") + ".", *location)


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
