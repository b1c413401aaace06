"""Designs as CSV: a row for each, with its parameters, then any scores and spectrum."""

from collections.abc import Mapping
from itertools import chain

from lightloom.design.contract.designs import Candidate, Proposal
from lightloom.design.contract.suggestions import Suggestions
from lightloom.exporting.tables import csv_lines, heading
from lightloom.problems.problems import SpectralProblem


def candidates_csv(problem: SpectralProblem, proposal: Proposal) -> str:
    units = problem.units
    points = [
        heading(f"{name} at {point:.12g} {proposal.axis_unit}", "")
        for name in problem.responses or [proposal.quantity]
        for point in proposal.axis
    ]

    def cells(candidate: Candidate) -> dict[str, object]:
        row = _parameters(candidate.design, units)
        row |= candidate.model_dump(include={"met", "checked_by", "mse", "max_error", "pi"})
        for number, band in enumerate(candidate.bands, start=1):
            row[f"margin {number}: {band.start:g} to {band.end:g} {proposal.axis_unit}"] = (
                band.margin
            )
        if candidate.fabrication_yield:
            row["yield"] = candidate.fabrication_yield.share
        if candidate.fit:
            row["reduced_chi2"] = candidate.fit.reduced_chi2
        for name, sigma in (candidate.fit.uncertainty if candidate.fit else {}).items():
            row[heading(f"uncertainty of {name}", units[name])] = sigma
        row["warnings"] = ""  # Its place is before the many points.
        curves = (
            candidate.spectrum.values()
            if isinstance(candidate.spectrum, dict)
            else [candidate.spectrum]
        )
        return row | dict(zip(points, chain(*curves), strict=True))

    return _table([cells(each) for each in proposal.candidates], units, proposal.warnings)


def suggestions_csv(suggestions: Suggestions) -> str:
    """No scores, so that the same table with its spectra added can be uploaded."""
    units = suggestions.units
    rows = [_parameters(each.design, units) for each in suggestions.designs]
    return _table(rows, units, suggestions.warnings)


def _parameters(design: Mapping[str, object], units: dict[str, str]) -> dict[str, object]:
    return {heading(name, unit): design.get(name) for name, unit in units.items()}


def _table(rows: list[dict[str, object]], units: dict[str, str], warnings: list[str]) -> str:
    """Each row has any warnings. With no design, an otherwise empty one carries them."""
    note = {"warnings": heading(" ".join(warnings), "")} if warnings else {}
    rows = [row | note for row in rows or [_parameters({}, units)]]
    return csv_lines([rows[0], *(row.values() for row in rows)])
