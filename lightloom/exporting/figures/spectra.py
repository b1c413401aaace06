"""Spectra: of a design, of candidates over their target, of a yield's spread, and of a file."""

import textwrap
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lightloom.design.contract.bands import Band, FoundResonance
from lightloom.design.contract.designs import Proposal
from lightloom.design.contract.spectra import SpectralAnswer, SpectrumAnswer
from lightloom.design.contract.yields import YieldAnswer
from lightloom.exporting.figures.canvas import literal, new_figure
from lightloom.exporting.figures.styles import COLOURS, LINE_STYLES
from lightloom.exporting.labels import (
    axis_title,
    by_response,
    is_phase,
    quantity_of,
    quantity_title,
    responses_of,
)
from lightloom.importing.contract.files import Preview
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

LABEL_CHARACTERS, MOST_PANELS, MOST_LABELLED_RESONANCES = 70, 6, 8


def draw_spectrum(answer: SpectrumAnswer) -> Figure:
    """Responses of one quantity share a panel."""
    curves, sigmas = by_response(answer.spectrum), by_response(answer.uncertainty)
    quantities = {name: quantity_of(answer, name) for name in curves}
    with new_figure() as figure:
        panels = _panels(
            figure, answer.axis_unit, {x: quantity_title(x) for x in quantities.values()}
        )
        for (name, curve), style in zip(curves.items(), _styles(), strict=False):
            axes, wraps = panels[quantities[name]], is_phase(quantities[name])
            _draw_curve(
                axes, answer.axis, curve, sigmas.get(name), wraps, label=literal(name), **style
            )
            _draw_bands(axes, answer.bands or (), name)
        for place, axes in enumerate(panels.values()):
            _draw_resonances(axes, answer.resonances or [], is_labelled=not place)
            if entries := _legend_entries([axes]):
                axes.legend(entries.values(), entries)
        about = f"by the {answer.engine}{', with ± σ' * bool(sigmas)}"
        figure.suptitle(f"{_design_label(answer.design)}\n{about}".strip(), fontsize="medium")
    return figure


def draw_proposal(
    proposal: Proposal, target: ArrayLike | Mapping[str, ArrayLike] | None, target_axis: ArrayLike
) -> Figure:
    """Each response has its own panel, with its own bands and its part of the target."""
    if not (shown := proposal.candidates[: len(COLOURS)]):
        raise InvalidInputError("There is no candidate to plot.")
    wanted = by_response(target)
    with new_figure(8, 5.5) as figure:
        panels = _response_panels(figure, proposal, by_response(shown[0].spectrum))
        for place, each in enumerate(shown):
            verdict = f"{'met' if each.met else 'not met'}, by the {each.checked_by}"
            if each.fit:  # It explains the measurement, with the constants that it has shifted.
                verdict = f"reduced χ² = {each.fit.reduced_chi2:.3g}"
            curves, sigmas = by_response((each.fit or each).spectrum), by_response(each.uncertainty)
            style = {"linewidth": 1.2} if place else {"linewidth": 2, "zorder": 2.5}
            for name, axes in panels.items():
                _draw_curve(
                    axes,
                    proposal.axis,
                    curves[name],
                    sigmas.get(name),
                    is_phase(quantity_of(proposal, name)),
                    color=COLOURS[place],
                    label=f"{place + 1}: {_design_label(each.design)} ({verdict})",
                    **style,
                )
        for place, (name, axes) in enumerate(panels.items()):
            _draw_bands(axes, shown[0].bands, name)
            found = [each for each in shown[0].resonances or () if each]
            _draw_resonances(axes, found, is_labelled=not place)
            if (curve := wanted.get(name, wanted.get(""))) is not None:
                limits = axes.get_xlim()
                axes.plot(target_axis, curve, "k.", ms=4, zorder=3, label="target")
                axes.set_xlim(limits)
        entries = _legend_entries(panels.values())
        figure.legend(entries.values(), entries, loc="outside lower center")
    return figure


def draw_yield(answer: YieldAnswer, bands: Iterable[Band] = ()) -> Figure:
    low, median, high = (by_response(answer.spread[name]) for name in ("p5", "p50", "p95"))
    with new_figure() as figure:
        panels = _response_panels(figure, answer, median)
        for name, axes in panels.items():
            wraps = is_phase(quantity_of(answer, name))
            _draw_curve(axes, answer.axis, median[name], None, wraps, label="median")
            axes.fill_between(
                answer.axis, low[name], high[name], alpha=0.25, lw=0, label="90 % of devices"
            )
            _draw_bands(axes, bands, name)
        entries = _legend_entries(panels.values())
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=4)
        figure.suptitle(f"Yield {answer.share:.0%}", fontsize="medium")
    return figure


def draw_run(
    axis: Floats, curves: Mapping[str, Floats], design: Mapping[str, float], bands: Iterable[Band]
) -> Figure:
    """Draw what a user's own solver gave, whose units are not known."""
    with new_figure() as figure:
        titles = {name: literal(name or "response") for name in curves}
        for name, axes in _panels(figure, None, titles).items():
            _draw_curve(axes, axis, curves[name], None, False)
            _draw_bands(axes, bands, name)
        figure.suptitle(_design_label(design), fontsize="medium")
    return figure


def draw_preview(preview: Preview) -> Figure:
    curves = preview.curves
    is_named = len({each.name for each in curves}) > 1
    with new_figure(9, 5) as figure:
        titles = {str(is_phase(each.quantity)): quantity_title(each.quantity) for each in curves}
        if len(powers := {each.quantity for each in curves if not is_phase(each.quantity)}) > 1:
            titles["False"] = " or ".join(sorted(map(quantity_title, powers)))
        panels = _panels(figure, curves[0].axis_unit if curves else None, titles or {"": ""})
        for curve, style in zip(curves, _styles(), strict=False):
            names = [literal(curve.name) * is_named, _design_label(curve.parameters)]
            label, wraps = ": ".join(filter(None, names)), is_phase(curve.quantity)
            values = np.asarray(curve.values)
            _draw_curve(panels[str(wraps)], curve.axis, values, None, wraps, label=label, **style)
        figure.axes[0].set_title(f"The first {len(curves)} curves, from {preview.count} runs")
        if entries := _legend_entries(panels.values()):
            figure.legend(entries.values(), entries, loc="outside right upper", fontsize="x-small")
    return figure


def _panels(figure: Figure, axis_unit: str | None, titles: Mapping[str, str]) -> dict[str, Axes]:
    """Return panels above each other, by the keys of their titles."""
    shown = list(titles)[:MOST_PANELS]
    figure.set_figheight(figure.get_figheight() + 2 * (len(shown) - 1))
    grid = figure.subplots(len(shown), sharex=True, squeeze=False)
    panels = dict(zip(shown, grid.flat, strict=True))
    for key, axes in panels.items():
        axes.set_ylabel(titles[key])
    axes.set_xlabel(axis_title(axis_unit))
    return panels


def _response_panels(
    figure: Figure, answer: SpectralAnswer, names: Iterable[str]
) -> dict[str, Axes]:
    titles = {
        name: f"{literal(name)}\n{quantity_title(quantity_of(answer, name))}".strip("\n")
        for name in names
    }
    return _panels(figure, answer.axis_unit, titles)


def _styles() -> Iterable[dict[str, Any]]:
    return cycle({"color": colour, "linestyle": line} for line in LINE_STYLES for colour in COLOURS)


def _draw_curve(
    axes: Axes, axis: ArrayLike, values: Floats, sigma: Floats | None, wraps: bool, **style: Any
) -> None:
    order = np.argsort(axis)
    points, values = np.asarray(axis, dtype=np.float64)[order], values[order]
    # A phase that passes 180° leaves a gap, and no line across the panel.
    gaps = np.flatnonzero(wraps & (np.abs(np.diff(values)) > 180)) + 1
    broken = (np.insert(each, gaps, np.nan) for each in (points, values))
    (line,) = axes.plot(*broken, marker="o" * (len(points) == 1), **style)
    if sigma is not None:
        low, high = values - sigma[order], values + sigma[order]
        axes.fill_between(points, low, high, color=line.get_color(), alpha=0.2, lw=0)


def _draw_bands(axes: Axes, bands: Iterable[Band], response: str) -> None:
    for band in bands:
        if band.response is None or response in responses_of(band):
            span = band.start, band.end
            for limit, marker, label in ((band.min, "^", "at least"), (band.max, "v", "at most")):
                if limit is not None:
                    axes.plot(span, [limit] * 2, f"k{marker}-", zorder=3, label=label)
            axes.axvspan(*span, color="0.93", zorder=0)


def _draw_resonances(axes: Axes, found: list[FoundResonance], *, is_labelled: bool) -> None:
    for place, each in enumerate(found):
        axes.axvline(each.centre, color="0.5", linestyle=":", linewidth=1, zorder=1)
        if is_labelled and len(found) <= MOST_LABELLED_RESONANCES:
            height = 0.02 + 0.14 * (place % 3)  # Neighbours' labels would lie on each other.
            where: dict[str, Any] = {
                "transform": axes.get_xaxis_transform(),
                "ha": "right",
                "va": "bottom",
            }
            axes.text(each.centre, height, f"Q {each.q:,.0f}", rotation=90, size="small", **where)


def _legend_entries(panels: Iterable[Axes]) -> dict[str, Artist]:
    """Return each label once."""
    return {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }


def _design_label(design: Mapping[str, float]) -> str:
    text = ", ".join(f"{name} = {value:.4g}" for name, value in design.items())
    return literal(textwrap.shorten(text, LABEL_CHARACTERS, placeholder=" …"))
