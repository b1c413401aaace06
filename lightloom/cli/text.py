"""Names, numbers and the service's messages as a terminal should show them."""

import re
from collections.abc import Container

from lightloom.importing.contract.files import Answers
from lightloom.problems.values import Floats

_FIELDS_WITH_FLAGS = "|".join(
    [
        *Answers.model_fields,
        *("curve", "top_k", "bounds", "grid", "refine"),
        *("block", "engine", "pattern", "angle_deg", "phi_deg", "pitch_um", "wavelength_um"),
    ]
)
# In backticks, `reflectance` and `transmittance` are mostly values of `quantity`.
_FIELD = re.compile(
    rf"(?:^|(?<=[.?] ))({_FIELDS_WITH_FLAGS})(?=:)|`(?!\w+ance`)({_FIELDS_WITH_FLAGS})`"
)


def printable(text: object) -> str:
    """Spell out control characters, so that a name cannot command the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def in_flags(message: str, options: Container[str]) -> str:
    """Call the fields in a message by the flags that set them."""

    def renamed(match: re.Match[str]) -> str:
        field = match[1] or match[2]
        return flag(field) if field in options else match[0]

    return _FIELD.sub(renamed, message)


def with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({'µm' if unit == 'um' else unit})" if unit else name


def axis_title(unit: str | None) -> str:
    names = {"eV": "energy", "deg": "θ", None: "axis"}
    return with_unit(names.get(unit, "frequency" if "Hz" in str(unit) else "wavelength"), unit)


def quantity_title(quantity: str) -> str:
    return "response" if quantity == "other" else quantity


def by_name(values: Floats | dict[str, Floats] | None, quantity: str) -> dict[str, Floats]:
    """A model's only response goes by the name of its quantity."""
    if values is None:
        return {}
    return values if isinstance(values, dict) else {quantity_title(quantity): values}


def cell(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.5g}" if isinstance(value, float) else printable(value)
