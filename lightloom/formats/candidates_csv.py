"""Candidates as CSV: a row for each, with its parameters, its scores and then its spectrum."""

from lightloom.domain.designs import Candidate, Proposal
from lightloom.domain.problems import SpectralProblem
from lightloom.formats.tables import csv_lines, heading


def candidates_csv(problem: SpectralProblem, proposal: Proposal) -> str:
    units = {parameter.name: parameter.unit for parameter in problem.parameters}
    points = [
        f"{proposal.quantity} at {point:.12g} {proposal.axis_unit}" for point in proposal.axis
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
        row["warnings"] = " ".join(proposal.warnings)
        return row | dict(zip(points, candidate.spectrum, strict=True))

    rows = [cells(candidate) for candidate in proposal.candidates]
    header = list(rows[0]) if rows else [heading(*each) for each in units.items()]
    return csv_lines([header, *(list(row.values()) for row in rows)])
