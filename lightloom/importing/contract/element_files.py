"""What a user states about uploaded elements."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import from_json

from lightloom.importing.contract.files import TextAnswers, TimeConvention
from lightloom.problems.elements import SizeMeaning
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Polarization


def _items(field: Any) -> Any:
    """A list may come as repeated fields, as JSON, or as text with commas or spaces."""
    text = ",".join(map(str, field)) if isinstance(field, list) else field
    if not isinstance(text, str):
        return field
    if text.lstrip().startswith("["):
        return from_json(text)
    return re.findall(r"[^\s,;]+", text.lower())


def _rows(field: Any) -> Any:
    items = _items(field)
    return [each if isinstance(each, list) else [each] for each in items]


_Listed = BeforeValidator(_items)
_Length = Annotated[float, Field(ge=1e-3, le=1e6)]
_Side = Annotated[int, Field(ge=1, le=64)]


class ElementForm(TextAnswers):
    """How to read the files, and the array to make of the elements. Lengths are in µm."""

    time_convention: TimeConvention = Field(
        description="Of the files. HFSS, CST and COMSOL write exp(+jwt)."
    )
    pitch_um: _Length = Field(description="Of the array, and of the simulated unit cell.")
    wavelength_um: _Length | None = Field(None, description="If the files hold more than one.")
    sizes_um: Annotated[list[list[float]] | None, BeforeValidator(_rows)] = Field(
        None, description="One for each Touchstone file: `0.5, 0.6`, or `[[0.5, 0.2], …]`."
    )
    rotations: Annotated[list[Literal["none", "x", "y"]] | None, _Listed] = Field(
        None, description="For each Touchstone file, the axis of the element's turn by +90°."
    )
    port_order: Annotated[list[str] | None, _Listed] = Field(
        None, description="The file's ports, as in `1x, 1y, 2x, -2y`. Side 1 is at z < 0."
    )
    port_distances_um: Annotated[list[float] | None, _Listed] = Field(
        None, description="From the element's centre to the reference planes of sides 1 and 2."
    )
    renormalized: bool | None = Field(
        None, description="Whether files that state only `R 50` were renormalised to that."
    )
    port_index: Annotated[list[float], _Listed] = Field([1.0], description="It must be 1.")
    normal_response: Literal["none", "isotropic"] | None = Field(
        None, description="With no rotated runs: the z entries are 0, or the mean of xx and yy."
    )
    add_radiation_damping: bool = Field(False, description="For a table of static values.")
    size_means: SizeMeaning | None = None
    description: str = Field("", max_length=1000)
    angle_deg: float = Field(13, gt=-90, lt=90)
    polarization: Polarization = "TE"
    blocks: Annotated[list[_Side], _Listed] = Field([10, 10], min_length=2, max_length=2)
    block: _Side = 5


class ElementProblem(ArrayProblem):
    """The new problem."""

    warnings: list[str]
