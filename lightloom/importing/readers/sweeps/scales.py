"""Percent, dB, amplitude and optical density, as fractions of the power."""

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
from lightloom.problems.values import Floats

TO_POWER: dict[Scale, Callable[[NDArray[Any]], Floats]] = {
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
    is_fraction = high <= _MOST and low >= (0 if scale else -NOISE_ALLOWANCE)
    is_fraction &= quartile > 0 or low > -1e-3
    if is_fraction and (scale or "coefficient" not in meaning.words):
        return scale or "fraction"
    if not scale and quartile > _MOST and _MOST_OPTICAL_DENSITY < high <= 100 * _MOST and low > -25:
        findings.warn(f"{name} reaches {values.max():.4g}, so it is read as percent.")
        return "percent"
    findings.ask(
        "scale",
        f"{name} runs from {values.min():.4g} to {values.max():.4g}. Is that a power `fraction`, "
        "`percent`, `dB`, `amplitude`, `optical_density`, or the `negative_fraction` of a "
        "backward flux? For raw counts, set `quantity` to `other`.",
    )
    return "fraction"
