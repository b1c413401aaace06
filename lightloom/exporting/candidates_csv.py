"""Designs as CSV: a row for each, with its parameters, then any scores and spectrum."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from lightloom.design.contract.designs import Candidate, Proposal
from lightloom.design.contract.suggestions import Suggestions
from lightloom.exporting.samples_csv import point_headings
from lightloom.exporting.tables import csv_start, heading
from lightloom.problems.problems import SpectralProblem

Cells = list[tuple[str, object]]


def candidates_csv(problem: SpectralProblem, proposal: Proposal) -> str:
    points = point_headings(problem, proposal.axis, proposal.axis_unit)

    def cells(candidate: Candidate) -> Cells:
        spectrum = candidate.spectrum
        values = chain(*spectrum.values()) if isinstance(spectrum, dict) else spectrum
        scores = _scores(candidate, problem.units, proposal)
        return [*scores, *_warnings(proposal.warnings), *zip(points, values, strict=False)]

    rows = [(each.design, cells(each)) for each in proposal.candidates]
    return _table(rows or [({}, _warnings(proposal.warnings))], problem.units)


def suggestions_csv(suggestions: Suggestions) -> str:
    """No scores, so that the same table with its spectra added can be uploaded."""
    note = _warnings(suggestions.warnings) if suggestions.warnings else []
    rows = [(each.design, note) for each in suggestions.designs]
    return _table(rows or [({}, note)], suggestions.units)


def _scores(
    candidate: Candidate, units: Mapping[str, str], proposal: Proposal
) -> Iterator[tuple[str, object]]:
    for name in ("pi", "mse", "max_error", "checked_by", "met"):
        yield name, getattr(candidate, name)
    for number, band in enumerate(candidate.bands, start=1):
        yield f"margin {number}: {band.start:g} to {band.end:g} {proposal.axis_unit}", band.margin
    for number, found in enumerate(candidate.resonances or [], start=1):
        for name in ("centre", "width"):
            yield heading(f"{name} {number}", proposal.axis_unit), getattr(found, name, None)
    if any(each.fabrication_yield for each in proposal.candidates):
        yield "yield", getattr(candidate.fabrication_yield, "share", None)
    if fit := candidate.fit:
        yield "reduced_chi2", fit.reduced_chi2
        for name, sigma in fit.uncertainty.items():
            yield heading(f"uncertainty of {name}", units.get(name, "")), sigma
        for name, ends in fit.interval.items():
            for end, value in zip(("lowest", "highest"), ends, strict=True):
                yield heading(f"{end} {name} at 90 %", units.get(name, "")), value


def _warnings(warnings: list[str]) -> Cells:
    """Each row has them. With no design, an otherwise empty row does."""
    return [("warnings", heading(" ".join(warnings), ""))]


def _table(rows: Sequence[tuple[Mapping[str, float], Cells]], units: Mapping[str, str]) -> str:
    """A parameter keeps its name, and any other column of that name gives way."""
    headings = [heading(name, unit) for name, unit in units.items()]
    taken = {each.casefold() for each in headings}
    for name, _ in rows[0][1]:
        while name.casefold() in taken:
            name = f"result {name}"
        headings.append(name)
    lines = ([*map(design.get, units), *(value for _, value in cells)] for design, cells in rows)
    return csv_start([headings, *lines])
