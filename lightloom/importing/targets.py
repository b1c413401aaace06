"""Take a curve in a user's file as the target of a design."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic_core import from_json

from lightloom.catalog.lookup import Catalog
from lightloom.design.axes import locate, range_text
from lightloom.design.contract.designs import NOISE_ALLOWANCE, DesignRequest
from lightloom.importing.contract.files import Wanted
from lightloom.importing.contract.targets import FileTarget, TargetAnswers
from lightloom.importing.previews import PREVIEW_CURVES, Place, places_in
from lightloom.importing.readers import Reading, Upload
from lightloom.importing.sweeps import match_responses
from lightloom.importing.uploads import survey
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.json_input import read_json
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.responses import Response
from lightloom.problems.sweeps import Patterns, Sweep
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Floats


class _Source(SourcedRequest):
    """The fields of a design request that decide how its spectrum is read."""

    axis_unit: AxisUnit | None = None


def request_from_file(
    catalog: Catalog, uploads: Sequence[Upload], form: TargetAnswers
) -> FileTarget:
    """Return the request with a file's curves as its spectrum, and the warnings of reading it."""
    with located("request"):
        fields = _request_fields(form.request)
        own = {name: value for name, value in fields.items() if name in _Source.model_fields}
        source: _Source = read_json(_Source, own)
        problem = catalog.spectral_source(source.model, source.problem)[1]
    responses = problem.observed
    if form.response:
        with located("response"):
            responses = (responses[problem.response_index(form.response)],)
    wanted: Wanted = responses[0].quantity
    if any(each.quantity != wanted for each in responses):
        wanted = form.quantity or "all"
    readings = survey(uploads, form, problem, wanted)
    sweep, curves = _choose(readings, problem, responses, form.curve)

    # A spectrometer's noise is worst at the ends of its range, which the problem may not need.
    own_axis, is_inside = locate(problem, sweep.axis, sweep.axis_unit)
    own_range = f"the problem's {range_text(problem, None)}"
    if not is_inside.any():
        raise InvalidInputError(
            f"Its axis runs from {sweep.axis[0]:g} to {sweep.axis[-1]:g} {sweep.axis_unit}, "
            f"outside {own_range}. Check `axis_unit`, or use another problem or model.",
            "file",
        )
    spectrum = {each.name: _checked(each, values[is_inside]) for each, values in curves}
    left_out = [f"{(~is_inside).sum()} points are outside {own_range}, and are left out."]
    with located("request"):
        unit = source.axis_unit or problem.axis_unit
        fields["axis"] = convert_axis(own_axis[is_inside], problem.axis_unit, unit).tolist()
        fields["spectrum"] = spectrum if problem.responses else spectrum[""]
        request: DesignRequest = read_json(DesignRequest, fields)
    return FileTarget(request=request, warnings=sweep.warnings + left_out * (not is_inside.all()))


def _checked(response: Response, values: Floats) -> list[float]:
    if response.is_power and np.abs(values - 0.5).max() > 0.5 + NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"Its {response.quantity} runs from {values.min():.4g} to {values.max():.4g}, far "
            "outside 0 to 1. Check `scale`, and the measurement's baseline.",
            "file",
        )
    return list(values.tolist())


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


def _choose(
    readings: Sequence[Reading],
    problem: SpectralProblem,
    responses: Sequence[Response],
    curve: str | None,
) -> tuple[Sweep, list[tuple[Response, Floats]]]:
    """Return one curve, or all those of a single run if each is one of the `responses`."""
    places = list(places_in(readings))
    if isinstance(first := readings[0].runs, Patterns):
        raise InvalidInputError("It holds far fields. Send a spectrum.", "file")
    is_one_run = len(readings) == len(first.designs) == 1
    names = {name for name in match_responses(problem, first).values() if is_one_run}
    if curve or len(responses) == 1 or names != first.responses.keys():
        places = [_one_of(places, curve)]
    reading, run, _ = places[0]
    reading.check_settled()
    sweep = reading.runs if isinstance(reading.runs, Sweep) else first
    sources = match_responses(problem, sweep)
    curves = []
    for _, _, name in places:
        alike = [each for each in responses if each.quantity == sweep.quantities[name]]
        if len(alike) != 1 and not (alike := [x for x in alike if sources.get(x.name) == name]):
            choices = " or ".join(each.name for each in responses)
            raise InvalidInputError(f"Which response is {name}? Name {choices}.", "response")
        curves.append((alike[0], sweep.responses[name][run]))
    return sweep, curves


def _one_of(places: list[Place], curve: str | None) -> Place:
    named = [place for place in places if curve is None or place.name == curve]
    if len(named) == 1:
        return named[0]
    if curve and curve.isdecimal() and len(curve) < 10 and int(curve) < len(places):
        return places[int(curve)]
    names = ", ".join(dict.fromkeys(place.name for place in places[:PREVIEW_CURVES]))
    raise InvalidInputError(
        f"The file has {len(places)} curves ({names}). Give one's name, or its place in the "
        "preview, counted from 0.",
        "curve",
    )
