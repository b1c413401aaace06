"""Designs as CSV: a row for each, with its parameters, then any scores and spectrum."""

from itertools import chain

from lightloom.domain.designs import Candidate, Proposal
from lightloom.domain.problems import SpectralProblem
from lightloom.domain.suggestions import Suggestions
from lightloom.formats.tables import csv_lines, heading


def candidates_csv(problem: SpectralProblem, proposal: Proposal) -> str:
    units = problem.units
    points = [
        heading(f"{name} at {point:.12g} {proposal.axis_unit}", "")
        for name in problem.responses or [proposal.quantity]
        for point in proposal.axis
    ]

    def cells(candidate: Candidate) -> dict[str, object]:
        row: dict[str, object] = {
            heading(name, units[name]): value for name, value in candidate.design.items()
        }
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
        row["warnings"] = heading(" ".join(proposal.warnings), "")
        curves = (
            candidate.spectrum.values()
            if isinstance(candidate.spectrum, dict)
            else [candidate.spectrum]
        )
        return row | dict(zip(points, chain(*curves), strict=True))

    rows = [cells(candidate) for candidate in proposal.candidates]
    header = list(rows[0]) if rows else [heading(*each) for each in units.items()]
    return csv_lines([header, *(list(row.values()) for row in rows)])


def suggestions_csv(suggestions: Suggestions) -> str:
    """Only the parameters, so that the same table with its spectra added can be uploaded."""
    header = [heading(name, unit) for name, unit in suggestions.units.items()]
    return csv_lines([header, *(each.design.values() for each in suggestions.designs)])
