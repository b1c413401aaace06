"""Names and numbers as tables and figures show them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from lightloom.design.contract.bands import Band
from lightloom.design.contract.spectra import SpectralAnswer
from lightloom.problems.values import Floats


def with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({'µm' if unit == 'um' else unit})" if unit else name


def axis_title(unit: str | None) -> str:
    if not unit:
        return "axis"
    kinds = {"eV": "energy", "Hz": "frequency", "-1": "wavenumber", "deg": "angle"}
    name = next((kind for ending, kind in kinds.items() if unit.endswith(ending)), "wavelength")
    return with_unit(name, unit)


def quantity_title(quantity: str | None) -> str:
    if quantity in (None, "other"):
        return "response"
    return with_unit(str(quantity).replace("_", " "), "deg" * is_phase(quantity))


def is_phase(quantity: str | None) -> bool:
    return str(quantity).endswith("_phase")


def quantity_of(answer: SpectralAnswer, response: str) -> str:
    return (answer.quantities or {}).get(response, answer.quantity)


def by_response(values: ArrayLike | Mapping[str, ArrayLike] | None) -> dict[str, Floats]:
    """Return each response's curve. A problem's only response may have an empty name."""
    if values is None:
        return {}
    named = values if isinstance(values, Mapping) else {"": values}
    return {name: np.asarray(curve, dtype=np.float64) for name, curve in named.items()}


def responses_of(band: Band) -> tuple[str, ...]:
    return band.response if isinstance(band.response, tuple) else (band.response or "",)


def band_title(band: Band, axis_unit: str) -> str:
    signs = (("≥", band.min), ("≤", band.max))
    limits = ", ".join(f"{sign} {limit:g}" for sign, limit in signs if limit is not None)
    span = f"{band.start:g}" if band.start == band.end else f"{band.start:g}–{band.end:g}"
    return f"{', '.join(responses_of(band))} {limits} at {span} {axis_unit}".strip()
