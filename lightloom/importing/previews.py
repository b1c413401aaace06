"""Show what a user's files hold, as a dataset of them would be stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.design.contract.designs import MAX_POINTS
from lightloom.importing.contract.files import Curve, FoundLink, Preview
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.readers import Reading, Upload
from lightloom.importing.uploads import (
    draft_dataset,
    exported_samples,
    runs_of,
    survey,
    target_of,
    unchanged_export,
)
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import Problem, SpectralProblem
from lightloom.problems.sweeps import Patterns, Sweep
from lightloom.problems.values import Floats

PREVIEW_CURVES = 20


class Place(NamedTuple):
    """Where one curve is."""

    reading: Reading
    run: int
    response: str

    @property
    def name(self) -> str:
        runs, sample = self.reading.runs, self.reading.sample
        is_only = isinstance(runs, Patterns) or len(runs.responses) == 1
        return sample if sample and is_only else f"{sample} {self.response}".strip()


def preview_files(catalog: Catalog, uploads: Sequence[Upload], form: DatasetForm) -> Preview:
    """Describe files as far as the answers allow. Nothing is stored."""
    readings, problem = _as_stored(catalog, uploads, form)
    links = problem.links if isinstance(problem, SpectralProblem) else ()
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
    places = list(islice(places_in(readings), PREVIEW_CURVES))
    warnings = [warning for each in readings for warning in _warnings(each, readings)]
    if any(_rows(reading.runs).shape[1] > MAX_POINTS for reading, _, _ in places):
        warnings.append(f"The preview shows at most {MAX_POINTS:,} points of a curve.")
    prompts = list({k: v for each in readings for k, v in each.questions.items()}.values())
    return Preview(
        count=count,
        columns=list(dict.fromkeys(label for each in readings for label in each.labels)),
        curves=[_curve(place, described["parameters"]) for place in places],
        dropped=list(dict.fromkeys(each for one in readings for each in one.runs.dropped)),
        links=[FoundLink(name=link.name, text=str(link)) for link in links if link.weights],
        questions=list(map(str, prompts)),
        prompts=prompts,
        warnings=list(dict.fromkeys(warnings)),
        **described,
    )


def _as_stored(
    catalog: Catalog, uploads: Sequence[Upload], form: DatasetForm
) -> tuple[list[Reading], Problem | None]:
    """Take an upload's own steps as far as they go. A spectrum alone makes no dataset."""
    with located("file"):
        export = unchanged_export(uploads, form)
    if export:
        runs = runs_of(exported_samples(uploads[0]))
        return [Reading(replace(runs, warnings=export[0].warnings), {})], export[1]
    reading, *others = readings = survey(uploads, form, known := target_of(catalog, form))
    if others or reading.questions or (not known and len(_rows(reading.runs)) == 1):
        return readings, None
    try:
        draft = draft_dataset(catalog, uploads, reading.runs, form)
    except InvalidInputError as error:
        if known or form.bounds or form.constraints or form.free:
            raise
        reading.runs.warnings.append(f"It cannot be a dataset yet. {error.describe()}")
        return readings, None
    return [replace(reading, runs=draft.runs)], draft.samples.problem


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


def places_in(readings: Sequence[Reading]) -> Iterator[Place]:
    for reading in readings:
        names = ["amplitude"] if isinstance(reading.runs, Patterns) else reading.runs.responses
        for run in range(len(_rows(reading.runs))):
            yield from (Place(reading, run, name) for name in names)


def _curve(place: Place, parameters: Sequence[str]) -> Curve:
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
        name=place.name,
        axis=runs.axis[shown].tolist(),
        axis_unit=None if "axis_unit" in reading.questions else runs.axis_unit,
        values=runs.responses[response][run, shown].tolist(),
        quantity=runs.quantities[response],
        parameters={name: design[name] for name in parameters},
    )
