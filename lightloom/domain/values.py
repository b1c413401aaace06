"""The base of every domain value, and the plain types that the layers exchange."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from lightloom.domain.errors import InvalidInputError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def once_each(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


def _usual_case(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return "unpolarized" if text.lower().replace("s", "z") == "unpolarized" else text.upper()


Polarization = Annotated[Literal["TE", "TM"], BeforeValidator(_usual_case)]
LightPolarization = Annotated[Literal["TE", "TM", "unpolarized"], BeforeValidator(_usual_case)]
# Strict, so that `true` is not read as 1.
Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(ge=1e-30, le=1e30)]
NonNegative = Annotated[Number, Field(ge=0, le=1e30)]
Bounded = Annotated[Number, Field(ge=-1e30, le=1e30)]
Count = Annotated[int, Field(strict=True, ge=1)]
SEED_LIMIT = 2**32
Seed = Annotated[int, Field(strict=True, ge=0, lt=SEED_LIMIT)]


class Value(BaseModel):
    """Immutable, finite and closed to unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Stored(Value):
    """A value that outlives the release which wrote it. Its version covers its files too."""

    format_version: Literal[1] = 1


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
    if version != known:
        raise InvalidInputError(
            f"This has format version {version}, but this lightloom reads version {known}. "
            "Upgrade lightloom."
        )
    return parse(kind, fields)
