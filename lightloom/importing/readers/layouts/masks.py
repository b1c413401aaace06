"""Arrays and columns that flag runs or points as good or bad."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.curves import Curves, Findings
from lightloom.problems.values import Flags

_MASK = re.compile(
    r"(?:is_?)?(?:(reliable|valid|good|ok|converged|success|done)"
    r"|(unreliable|invalid|bad|failed|masked)|masks?)(?:[ _]mask)?(?:[ _](\w+))?",
    re.I,
)


def is_mask(name: str, values: NDArray[Any]) -> bool:
    return bool(_MASK.fullmatch(name)) and bool(np.isin(values[values == values], (0, 1)).all())


def covers(name: str, label: str) -> bool:
    """`reliable` is for every response, and `reliable_TE` only for those that say TE."""
    match = _MASK.fullmatch(name)
    suffix = ((match and match[3]) or "").lower()
    return suffix not in ("te", "tm", "a", "r", "t") or suffix in re.split(r"[\W_]", label.lower())


def bad_places(name: str, flags: NDArray[Any], findings: Findings) -> Flags:
    match = _MASK.fullmatch(name)
    marks = "good" if match and match[1] else "bad" if match and match[2] else None
    marks = marks or findings.answers.mask_marks
    if marks is None:
        doubt = f"Is `{name}` true for the `good` points or the `bad` ones?"
        findings.ask("mask_marks", doubt, ["good", "bad"])
        return np.zeros(flags.shape, bool)
    return np.asarray(flags != (marks == "good"))


def masked(curves: Curves, bad: Flags) -> Curves:
    """`bad` has shape (runs, points), or 1 in place of either."""
    if not bad.any():
        return curves
    runs = np.broadcast_to(np.asarray(bad.any(1)), len(curves.values))
    runs = runs if curves.masked is None else runs | curves.masked
    return replace(curves, values=np.where(bad, np.nan, curves.values), masked=runs)
