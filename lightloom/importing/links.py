"""Tell the columns of a sweep that are free from those that are constant or follow others."""

import math
from collections.abc import Container
from typing import Any

import numpy as np

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.parameters import Link, Parameter
from lightloom.problems.values import Floats

CONSTANT = 1e-9  # Of a column's size: float noise.
LINEAR = 2e-3  # Of a column's range: what rounding in a file leaves.
FEWEST_FOR_A_CURVE, MOST_CURVE_POINTS = 8, 200


def find_links(
    names: tuple[str, ...], units: tuple[str, ...], table: Floats, kept_free: Container[str] = ()
) -> tuple[list[Parameter], list[Link]]:
    """Take the columns in order. Each is free unless the free ones before it settle its value."""
    free: dict[str, Floats] = {}
    parameters, links = [], []
    for name, unit, column in zip(names, units, table.T, strict=True):
        rule = _constant(column)
        if not rule and name not in kept_free:
            rule = _linear(free, column) or _product(free, column) or _curve(free, column)
            if not rule:
                _check_free(name, free, column)
        if not rule:
            free[name] = column
            parameters.append(Parameter(name=name, unit=unit, low=column.min(), high=column.max()))
        else:
            span = float(f"{np.ptp(column):.3g}") if "weights" in rule else 0
            links.append(Link.model_validate({"name": name, "unit": unit, **rule, "span": span}))
    return parameters, links


def _constant(column: Floats) -> dict[str, Any] | None:
    is_constant = np.ptp(column) <= CONSTANT * np.abs(column).max()
    return {"offset": float(f"{np.median(column):.12g}")} if is_constant else None


def _linear(free: dict[str, Floats], column: Floats) -> dict[str, Any] | None:
    """Prefer one other column, and take several only if there are rows enough to tell."""
    for sources in [*([name] for name in free), list(free)][: len(free) + (len(free) > 1)]:
        values = np.stack([free[name] for name in sources], 1)
        if len(sources) > 1 and len(_distinct_rows(*values.T)) < len(sources) + 2:
            continue
        centre, span = values.mean(0), np.ptp(values, axis=0)
        slopes = np.linalg.lstsq((values - centre) / span, column - column.mean())[0]
        weights = np.where(np.abs(slopes) > LINEAR * np.ptp(column), slopes / span, 0)
        rest = column - values @ weights
        if np.ptp(rest) <= 2 * LINEAR * np.ptp(column) and weights.any():
            kept = {name: float(f"{w:.7g}") for name, w in zip(sources, weights, strict=True) if w}
            offset = rest.mean() * (abs(rest.mean()) > CONSTANT * np.abs(column).max())
            return {"weights": kept, "offset": float(f"{offset:.7g}")}
    return None


def _product(free: dict[str, Floats], column: Floats) -> dict[str, Any] | None:
    """A product or a ratio, such as a width from a period and a fill factor."""
    logarithms = {name: np.log(each) for name, each in free.items() if each.min() > 0}
    if column.min() <= 0 or not (rule := _linear(logarithms, np.log(column))):
        return None
    return rule | {"offset": float(f"{math.exp(rule['offset']):.7g}"), "is_product": True}


def _check_free(name: str, free: dict[str, Floats], column: Floats) -> None:
    """Refuse a column that has one value at each point of a full grid, and no simple rule."""
    levels = [len(np.unique(each)) for each in free.values()]
    if len(levels) < 2 or min(levels) < 3 or len(np.unique(column)) <= max(levels):
        return
    points = len(_distinct_rows(*free.values()))
    if math.prod(levels) == points == len(_distinct_rows(*free.values(), column)):
        raise InvalidInputError(
            f"{name!r} depends on {' and '.join(free)}, by a rule that is not a sum or a product. "
            "Name only the free ones, or name it in `free`.",
            "parameters",
        )


def _curve(free: dict[str, Floats], column: Floats) -> dict[str, Any] | None:
    """A column that only rises or only falls with another follows it, as an area does a side."""
    for name, source in free.items():
        pairs = _distinct_rows(source, column)
        runs, rises = np.diff(pairs, axis=0).T
        is_monotonic = (rises >= 0).all() or (rises <= 0).all()
        is_certain = len(pairs) >= FEWEST_FOR_A_CURVE or 2 < len(pairs) <= len(column) / 2
        if runs.all() and is_monotonic and is_certain:
            picks = np.unique(np.linspace(0, len(pairs) - 1, MOST_CURVE_POINTS).round().astype(int))
            return {"weights": {name: 1}, "curve": pairs[picks].tolist()}
    return None


def _distinct_rows(*columns: Floats) -> Floats:
    """Return them in order, as `np.unique` does, but several times faster."""
    rows = np.stack(columns, 1)[np.lexsort(columns[::-1])]
    return np.asarray(rows[np.append(True, np.diff(rows, axis=0).any(1))])
