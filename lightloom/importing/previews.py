"""Show what a user's file holds, and take one of its curves as the target of a design."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

import numpy as np
from pydantic_core import from_json

from lightloom.catalog.lookup import Catalog
from lightloom.design.contract.designs import MAX_POINTS, NOISE_ALLOWANCE, DesignRequest
from lightloom.design.probing import locate, range_text
from lightloom.importing.contract.files import Answers, Curve, Preview
from lightloom.importing.readers import Reading, survey_upload
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.sweeps import Patterns, Sweep
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Floats, Value, parse

PREVIEW_CURVES = 20
# One curve: its reading, its run and its response's name.
_Place = tuple[Reading, int, str]


class _Target(Value):
    """The fields of a design request that decide how its spectrum is read."""

    model: str = DesignRequest.model_fields["model"].default
    axis_unit: AxisUnit | None = None


def preview_file(file: IO[bytes], filename: str, answers: Answers) -> Preview:
    """Describe a file as far as the answers allow. Nothing is stored."""
    readings = survey_upload(file, filename, answers)
    first, count = readings[0].runs, sum(len(_rows(each.runs)) for each in readings)
    described: dict[str, Any] = {"parameters": []}
    if isinstance(first, Patterns):
        described["layout"] = first.geometry.shape[1:]
    else:
        varies = np.ptp(first.designs, axis=0) > 1e-12 * np.abs(first.designs[0])
        for name, unit, value, is_free in zip(
            first.names, first.units, first.designs[0], varies | (count == 1), strict=True
        ):
            if is_free:
                described["parameters"].append(name)
            else:
                described.setdefault("fixed", {})[name] = value
            if unit:
                described.setdefault("units", {})[name] = unit
    places = list(islice(_places(readings), PREVIEW_CURVES))
    warnings = [warning for each in readings for warning in _warnings(each, readings)]
    if any(_rows(reading.runs).shape[1] > MAX_POINTS for reading, _, _ in places):
        warnings.append(f"The preview shows at most {MAX_POINTS:,} points of a curve.")
    return Preview(
        count=count,
        columns=list(dict.fromkeys(label for each in readings for label in each.labels)),
        curves=[_curve(place, described["parameters"]) for place in places],
        dropped=list(dict.fromkeys(each for one in readings for each in one.runs.dropped)),
        questions=list({k: v for each in readings for k, v in each.questions.items()}.values()),
        warnings=list(dict.fromkeys(warnings)),
        **described,
    )


def _rows(runs: Sweep | Patterns) -> Floats:
    return runs.amplitude if isinstance(runs, Patterns) else next(iter(runs.responses.values()))


def _warnings(reading: Reading, readings: Sequence[Reading]) -> list[str]:
    """Name the sample in a warning that is not about all of them."""
    return [
        text
        if all(text in each.runs.warnings for each in readings)
        else f"{reading.sample}: {text}"
        for text in reading.runs.warnings
    ]


def _places(readings: Sequence[Reading]) -> Iterator[_Place]:
    for reading in readings:
        names = ["amplitude"] if isinstance(reading.runs, Patterns) else reading.runs.responses
        for run in range(len(_rows(reading.runs))):
            yield from ((reading, run, name) for name in names)


def _name(place: _Place) -> str:
    reading, _, response = place
    is_only = isinstance(reading.runs, Patterns) or len(reading.runs.responses) == 1
    return reading.sample if reading.sample and is_only else f"{reading.sample} {response}".strip()


def _curve(place: _Place, parameters: Sequence[str]) -> Curve:
    reading, run, response = place
    runs = reading.runs
    shown = slice(None, None, -(-_rows(runs).shape[1] // MAX_POINTS))
    if isinstance(runs, Patterns):
        angles = np.arange(runs.amplitude.shape[1]) if runs.theta_deg is None else runs.theta_deg
        return Curve(
            name=response,
            axis=angles[shown].tolist(),
            axis_unit=None if runs.theta_deg is None else "deg",
            values=runs.amplitude[run, shown].tolist(),
            quantity="other",
            parameters={},
        )
    design = dict(zip(runs.names, runs.designs[run].tolist(), strict=True))
    return Curve(
        name=_name(place),
        axis=runs.axis[shown].tolist(),
        axis_unit=None if "axis_unit" in reading.questions else runs.axis_unit,
        values=runs.responses[response][run, shown].tolist(),
        quantity=runs.quantity,
        parameters={name: design[name] for name in parameters},
    )


def request_from_file(
    catalog: Catalog,
    file: IO[bytes],
    filename: str,
    answers: Answers,
    *,
    curve: str | None,
    request_json: str,
    target_response: str | None,
) -> tuple[DesignRequest, list[str]]:
    """Return the request with a file's curve as its spectrum, and the warnings of reading it."""
    with located("request"):
        fields = _request_fields(request_json)
        target = parse(_Target, {k: v for k, v in fields.items() if k in _Target.model_fields})
        problem = catalog.spectral_model(target.model).problem
    readings = survey_upload(file, filename, answers, problem.quantity)
    reading, run, response = _choose(readings, curve)
    reading.check_settled()
    if isinstance(sweep := reading.runs, Patterns):
        raise InvalidInputError("It holds far fields. Send a spectrum.", "file")

    # A spectrometer's noise is worst at the ends of its range, which the model may not need.
    own_axis, is_inside = locate(problem, sweep.axis, sweep.axis_unit)
    values, warnings = sweep.responses[response][run, is_inside], list(sweep.warnings)
    model_range = f"the model's {range_text(problem, None)}"
    if not len(values):
        raise InvalidInputError(
            f"Its axis runs from {sweep.axis[0]:g} to {sweep.axis[-1]:g} {sweep.axis_unit}, "
            f"outside {model_range}. Check `axis_unit`, or use another model.",
            "file",
        )
    if problem.quantity != "other" and np.abs(values - 0.5).max() > 0.5 + NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"Its {sweep.quantity} runs from {values.min():.4g} to {values.max():.4g}, far "
            "outside 0 to 1. Check `scale`, and the measurement's baseline.",
            "file",
        )
    if not is_inside.all():
        warnings.append(f"{(~is_inside).sum()} points are outside {model_range}, and are left out.")
    axis = convert_axis(
        own_axis[is_inside], problem.axis_unit, target.axis_unit or problem.axis_unit
    )
    with located("request"):
        named = (
            {target_response or response: values.tolist()} if problem.responses else values.tolist()
        )
        curve_fields = {"spectrum": named, "axis": axis.tolist()}
        return parse(DesignRequest, fields | curve_fields), warnings


def _request_fields(text: str) -> dict[str, Any]:
    try:
        fields = from_json(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InvalidInputError('This is not a JSON object. Give one such as {"top_k": 2}.')
    if taken := sorted(fields.keys() & {"spectrum", "axis", "weights"}):
        raise InvalidInputError("The file gives the points. Remove this.", taken[0])
    return fields


def _choose(readings: Sequence[Reading], curve: str | None) -> _Place:
    places = list(_places(readings))
    named = [place for place in places if curve is None or _name(place) == curve]
    if len(named) == 1:
        return named[0]
    if curve and curve.isdecimal() and len(curve) < 10 and int(curve) < len(places):
        return places[int(curve)]
    names = ", ".join(dict.fromkeys(map(_name, places[:PREVIEW_CURVES])))
    raise InvalidInputError(
        f"The file has {len(places)} curves ({names}). Give one's name, or its place in the "
        "preview, counted from 0.",
        "curve",
    )
