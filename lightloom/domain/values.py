"""The base of every domain value, and the array types that the layers exchange."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def _upper_case(text: Any) -> Any:
    return text.upper() if isinstance(text, str) else text


Polarization = Annotated[Literal["TE", "TM"], BeforeValidator(_upper_case)]
# Strict, so that `true` is not read as 1.
Number = Annotated[float, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=1)]


class Value(BaseModel):
    """Immutable, finite and closed to unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
