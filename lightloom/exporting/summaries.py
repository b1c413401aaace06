"""Answers as a few tables, which a terminal prints and a notebook shows."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lightloom.arrays.contract.far_fields import FarFieldAnswer
from lightloom.design.contract.bands import BandResult, FoundResonance
from lightloom.design.contract.designs import Candidate, Proposal
from lightloom.design.contract.spectra import SpectrumAnswer
from lightloom.design.contract.yields import Yield, YieldAnswer
from lightloom.exporting.labels import (
    axis_title,
    band_title,
    by_response,
    quantity_title,
    with_unit,
)
from lightloom.exporting.text import cell
from lightloom.importing.contract.files import Preview
from lightloom.periodic.contract.fields import Fields
from lightloom.problems.sweeps import Dropped

CANDIDATES_IN_A_TABLE, SHOWN_POINTS, SHOWN_LOBES = 4, 21, 5
_STOPS = {
    "met": "it found what was asked for",
    "converged": "new starts found nothing better",
    "time": "its time ran out",
}


class Table(NamedTuple):
    """Rows under their headings."""

    headings: Sequence[object]
    rows: Sequence[Sequence[object]]


Facts = Mapping[str, object]  # Names beside their values. An empty value is not shown.
Summary = list[Table | Facts]


def as_html(summary: Summary, warnings: Iterable[str] = ()) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell(each))}</{tag}>' for each in cells)}</tr>"

    def table(part: Table | Facts) -> str:
        headings, rows = part if isinstance(part, Table) else ((), list(known(part).items()))
        head = f"<thead>{line('th', headings)}</thead>" if headings else ""
        return f"<table>{head}<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"

    notes = (f"<p><b>Warning:</b> {html.escape(message)}</p>" for message in warnings)
    # These classes keep Jupyter from reading a name with dollar signs as mathematics.
    content = "".join([*map(table, summary), *notes])
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def known(facts: Facts) -> dict[str, object]:
    return {name: value for name, value in facts.items() if value not in (None, "")}


def design_facts(design: Mapping[str, float], units: Mapping[str, str]) -> dict[str, object]:
    return {with_unit(name, units.get(name)): value for name, value in design.items()}


def band_facts(bands: Iterable[BandResult], axis_unit: str) -> dict[str, object]:
    """Return each band's verdict, and its margin."""
    return {
        band_title(band, axis_unit): f"{'pass' if band.met else 'FAIL'} {band.margin:+.2g}"
        for band in bands
    }


def spectrum_summary(answer: SpectrumAnswer) -> Summary:
    curves, sigmas = by_response(answer.spectrum), by_response(answer.uncertainty)
    titles = {name: name or quantity_title(answer.quantity) for name in curves}

    def row(at: int) -> list[object]:
        cells = [
            f"{curve[at]:.4g}" + (f" ± {sigmas[name][at]:.2g}" if sigmas else "")
            for name, curve in curves.items()
        ]
        return [answer.axis[at], *cells]

    count = len(answer.axis)
    shown = np.linspace(0, count - 1, min(count, SHOWN_POINTS)).round().astype(int)
    facts: dict[str, object] = {}
    for name, curve in curves.items():
        for end, at in (("highest", curve.argmax()), ("lowest", curve.argmin())):
            place = f"{answer.axis[at]:.5g} {answer.axis_unit}"
            facts[f"{end} {titles[name]}"] = f"{curve[at]:.4g} at {place}" if count > 1 else None
    if answer.resonances == []:
        facts["resonances"] = "none within the axis"
    facts |= _resonance_facts(answer.resonances or (), answer.axis_unit)
    facts |= band_facts(answer.bands or (), answer.axis_unit)
    facts |= field_facts(answer.fields) if answer.fields else {}
    facts |= {
        "engine": answer.engine,
        "estimated error": _rounded(answer.estimated_error),
        "polarization": answer.polarization,
        "shown": f"{len(shown)} of {count} points" if len(shown) < count else None,
    }
    return [Table([axis_title(answer.axis_unit), *titles.values()], list(map(row, shown))), facts]


def field_facts(fields: Fields) -> dict[str, object]:
    facts: dict[str, object] = {}
    for name, grid in (("|E|²", fields.electric), ("|H|²", fields.magnetic)):
        row, column = divmod(int(np.argmax(grid)), len(fields.horizontal_nm))
        place_nm = fields.horizontal_nm[column], fields.vertical_nm[row]
        place = ", ".join(
            f"{axis} = {nm:.4g}" for axis, nm in zip(fields.plane, place_nm, strict=True)
        )
        facts[f"highest {name}"] = f"{grid[row][column]:.4g} at {place} nm"
    return facts


def proposal_summary(proposal: Proposal) -> Summary:
    """Candidates are columns, so that any number of parameters and bands fits a terminal."""
    columns = [_candidate_facts(each, proposal) for each in proposal.candidates]
    summary: Summary = []
    for start in range(0, len(columns), CANDIDATES_IN_A_TABLE):
        shown = columns[start : start + CANDIDATES_IN_A_TABLE]
        rows = [[name, *(each.get(name) for each in shown)] for name in shown[0]]
        rows = [row for row in rows if any(each is not None for each in row[1:])]
        summary.append(Table(["candidate", *range(start + 1, start + len(shown) + 1)], rows))
    has_curve = any(each.mse is not None and not each.fit for each in proposal.candidates)
    facts = {
        "candidates": None if columns else "none obeys the constraints",
        "RMS error that counts as met": proposal.tolerance if has_curve else None,
        "search stopped because": _STOPS[proposal.stopped],
        "spectra solved": f"{proposal.solves:,}" if proposal.solves else None,
    }
    return [*summary, facts]


def yield_summary(answer: YieldAnswer) -> Summary:
    facts = {
        "yield, with its 95 % interval": _yield_text(answer),
        "draws solved": answer.solved,
        "draws beyond the bounds": answer.beyond_bounds,
    }
    shares = sorted(answer.importance.items(), key=lambda pair: -pair[1])
    rows = [[name, f"{share:.0%}"] for name, share in shares if share]
    return [facts, Table(["error of", "share in the margin's variance"], rows)]


def far_field_summary(fields: Sequence[FarFieldAnswer]) -> Summary:
    """Set one or more far fields side by side, at the strongest lobes of the first."""
    first = fields[0]
    padded_um = np.pad(first.amplitude_um, 1, constant_values=-1)
    lobes = np.flatnonzero((padded_um[1:-1] > padded_um[:-2]) & (padded_um[1:-1] >= padded_um[2:]))
    strongest = lobes[np.argsort(-padded_um[1:-1][lobes])][:SHOWN_LOBES]
    table = Table(
        ["strongest lobes, θ (deg)", *(f"|F| by {each.engine} ({each.unit})" for each in fields)],
        [[first.theta_deg[at], *(each.amplitude_um[at] for each in fields)] for at in strongest],
    )
    facts: dict[str, object] = {
        "elements": "{} × {}".format(*first.elements),
        "cut": None if first.phi_deg is None else f"φ = {first.phi_deg:g}°, θ from +z",
    }
    facts |= {f"{name} (µm²)": area for name, area in first.cross_sections_um2 or ()}
    return [table, facts]


def preview_facts(preview: Preview) -> dict[str, object]:
    def titled(name: str) -> str:
        return with_unit(name, preview.units.get(name))

    facts: dict[str, object] = {
        "runs": preview.count,
        "parameters": ", ".join(map(titled, preview.parameters)),
        "fixed": ", ".join(f"{titled(name)} = {x:g}" for name, x in preview.fixed.items()),
        "layout": " × ".join(map(str, preview.layout or ())),
        "columns": ", ".join(preview.columns),
    }
    for curve in preview.curves[:1]:
        span = f"{curve.axis[0]:g} to {curve.axis[-1]:g} {curve.axis_unit or '(unit unknown)'}"
        facts["axis"] = f"{len(curve.axis)} points, {span}"
    facts["quantity"] = ", ".join(dict.fromkeys(x.quantity for x in preview.curves if x.quantity))
    return facts | dropped_facts(preview.dropped)


def dropped_facts(dropped: Iterable[Dropped]) -> dict[str, str]:
    return {
        f"dropped ({number})": f"{each.reason} {each.count} in all; counted from 0: "
        + ", ".join(map(str, each.runs))
        for number, each in enumerate(dropped, start=1)
    }


def _candidate_facts(candidate: Candidate, proposal: Proposal) -> dict[str, object]:
    fit, made = candidate.fit, candidate.fabrication_yield
    facts: dict[str, object] = {}
    for name, value in candidate.design.items():
        sigma = f" ± {fit.uncertainty[name]:.2g}" if fit and name in fit.uncertainty else ""
        facts[with_unit(name, proposal.units.get(name))] = f"{value:.5g}{sigma}"
    facts |= band_facts(candidate.bands, proposal.axis_unit)
    facts |= _resonance_facts(candidate.resonances or (), proposal.axis_unit)
    if fit:  # The errors below are of the nominal constants, which a fit has shifted.
        return facts | {
            "noise": _rounded(fit.noise),
            "reduced χ²": f"{fit.reduced_chi2:.3g}",
            "largest shift (σ)": _rounded(fit.strain),
            "explains the measurement": fit.is_consistent,
        }
    return facts | {
        "RMS error": None if candidate.mse is None else _rounded(candidate.mse**0.5),
        "largest error": _rounded(candidate.max_error),
        "yield": made and _yield_text(made),
        "weight Π": _rounded(candidate.pi),
        "checked by": candidate.checked_by,
        "solver's error": _rounded(candidate.estimated_error),
        "target met": candidate.met,
    }


def _resonance_facts(found: Iterable[FoundResonance | None], axis_unit: str) -> dict[str, object]:
    return {
        f"resonance {number} ({axis_unit})": (
            f"{each.centre:.7g}, width {each.width:.3g}, Q {each.q:,.0f}" if each else "none"
        )
        for number, each in enumerate(found, start=1)
    }


def _yield_text(made: Yield) -> str:
    return f"{made.share:.0%} ({made.interval[0]:.0%}–{made.interval[1]:.0%})"


def _rounded(value: float | None) -> str | None:
    return None if value is None else f"{value:.2g}"
