"""Percent, dB, amplitude and optical density, as fractions of the power, and angles as phasors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.design.contract.designs import NOISE_ALLOWANCE
from lightloom.importing.contract.files import Scale
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.numerics import is_number
from lightloom.importing.readers.spelling.meanings import Meaning
from lightloom.problems.units import unit_name

Conversion = Callable[[NDArray[Any]], NDArray[Any]]
TO_POWER: dict[Scale, Conversion] = {
    "fraction": np.real,
    "percent": lambda values: values.real / 100,
    "dB": lambda values: 10 ** (values.real / 10),
    "amplitude": lambda values: np.abs(values) ** 2,
    "optical_density": lambda values: 10**-values.real,
    "negative_fraction": lambda values: -values.real,
}
_MOST = 1 + NOISE_ALLOWANCE
_MOST_OPTICAL_DENSITY = 10


def find_scale(
    label: str, meaning: Meaning, parts: list[NDArray[Any]], findings: Findings
) -> Scale:
    """The label outranks the values, which decide only where one scale alone could give them."""
    scale, name = meaning.scale, listed([label]) if label else "The response"
    if findings.answers.scale or meaning.part or scale not in (None, "amplitude"):
        return scale or "fraction"
    if any(np.iscomplexobj(part) and (scale or np.abs(part.imag).max() > 1e-9) for part in parts):
        return "amplitude"
    values = np.concatenate([part.real.ravel() for part in parts])
    values = values[is_number(values) & (values != 0)]
    if not len(values):
        return "fraction"
    # A few failed runs or noisy points must not decide.
    low, quartile, high = np.quantile(values[:: len(values) // 100_003 + 1], [0.05, 0.75, 0.95])
    if scale and high < 0.1 and quartile < 0 and ("mag" in label.lower() or low < -1):
        findings.warn(f"{name} is negative, which no magnitude is, so it is read as dB.")
        return "dB"
    is_magnitude = {"coefficient", "amplitude"} & set(meaning.words)
    is_fraction = high <= _MOST and low >= (0 if scale else -NOISE_ALLOWANCE)
    is_fraction &= quartile > 0 or low > -1e-3
    if is_fraction and (scale or not is_magnitude):
        return scale or "fraction"
    if not scale and quartile > _MOST and _MOST_OPTICAL_DENSITY < high <= 100 * _MOST and low > -25:
        findings.warn(f"{name} reaches {values.max():.4g}, so it is read as percent.")
        return "percent"
    findings.ask(
        "scale",
        f"{name} runs from {values.min():.4g} to {values.max():.4g}. Is that a power `fraction`, "
        "`percent`, `dB`, `amplitude`, `optical_density`, or the `negative_fraction` of a "
        "backward flux? For raw counts, set `quantity` to `other`.",
        TO_POWER,
    )
    return "fraction"


def to_phasor(label: str, meaning: Meaning, findings: Findings) -> Conversion:
    """Phases are added and interpolated as complex numbers, in which they do not wrap."""
    answers, name = findings.answers, listed([label]) if label else "The response"
    if not answers.time_convention and meaning.name is None:
        doubt = "HFSS, CST and COMSOL write exp(+jwt), in which a longer path has a smaller phase."
        if meaning.port:
            choices = ["exp(+jwt)", "exp(-iwt)"]
            findings.ask("time_convention", f"{doubt} Which holds for {name}?", choices)
        else:
            findings.warn(f"Phases are read for exp(-iwt). {doubt} If so, set `time_convention`.")
    sign = -1 if answers.time_convention == "exp(+jwt)" else 1
    if meaning.part != "phase":
        turn = 1j if meaning.part == "im" else 1
        return lambda values: (turn * values).real + sign * 1j * (turn * values).imag
    said = [unit_name(word) for word in meaning.words] + ["deg"] * (meaning.name is not None)
    unit = next((each for each in (answers.phase_unit, *said) if each in ("deg", "rad")), None)
    if not unit:
        findings.ask("phase_unit", f"Is {name} in `deg` or in `rad`?", ["deg", "rad"])
    return lambda values: np.exp(
        sign * 1j * (values.real if unit == "rad" else np.radians(values.real))
    )
