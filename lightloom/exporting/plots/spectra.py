"""Spectra: of a design, of candidates over their target, and of a file."""

import textwrap
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lightloom.cli.text import axis_title, by_name, quantity_title
from lightloom.client import Candidate, Preview, Proposal, Spectrum
from lightloom.client.answers import Curve
from lightloom.design.contract.bands import Band
from lightloom.exporting.figures.canvas import COLOURS
from lightloom.exporting.plots.canvas import LINE_STYLES, literal, saved_figure
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import convert_axis

LABEL_CHARACTERS = 70


def draw_spectrum(path: Path, answer: Spectrum, design: Mapping[str, float]) -> None:
    with saved_figure(path) as figure:
        for name, axes in _panels(figure, answer, answer).items():
            _draw_curve(axes, answer, answer, name, 0, "")
        doubt = "" if answer.uncertainty is None else ", with ± σ"
        figure.axes[0].set_title(f"{_design_label(design)}\nby the {answer.engine}{doubt}")


def draw_proposal(
    path: Path, proposal: Proposal, target: Curve | None, response: str | None
) -> None:
    """Each response has its own panel, with its own bands. `response` is the target's."""
    shown = proposal.candidates[: len(COLOURS)]
    if not shown:
        raise InvalidInputError("There is no candidate to plot.")
    with saved_figure(path, 8, 5.5) as figure:
        panels = _panels(figure, proposal, shown[0])
        for name, axes in panels.items():
            for place, each in enumerate(shown):
                verdict = f"{'met' if each.met else 'not met'}, by the {each.checked_by}"
                if each.fit:  # It explains the measurement, with the constants that it has shifted.
                    verdict = f"reduced χ² = {each.fit.reduced_chi2:.3g}"
                    each = each.model_copy(update={"spectrum": each.fit.spectrum})
                label = f"{place + 1}: {_design_label(each.design)} ({verdict})"
                _draw_curve(axes, proposal, each, name, place, label)
            for band in shown[0].bands:
                if band.response in (None, name):
                    _draw_band(axes, band)
        first = next(iter(panels.values()))
        if target and target.axis_unit and target.axis_unit != "deg":
            axis = convert_axis(target.axis, target.axis_unit, proposal.axis_unit)
            inside = (axis >= proposal.axis.min()) & (axis <= proposal.axis.max())
            axes = panels.get(response or target.name, first)
            axes.plot(axis[inside], target.values[inside], "k.", ms=4, zorder=3, label="target")
        entries = {
            label: handle
            for axes in panels.values()
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(entries.values(), entries, loc="outside lower center")


def draw_preview(path: Path, preview: Preview) -> None:
    curves = preview.curves
    with saved_figure(path, 9, 5) as figure:
        axes = figure.subplots()
        styles = cycle([(colour, style) for style in LINE_STYLES for colour in COLOURS])
        for curve, (colour, style) in zip(curves, styles, strict=False):
            name = literal(curve.name) if len({each.name for each in curves}) > 1 else ""
            label = ": ".join(filter(None, [name, _design_label(curve.parameters)]))
            axes.plot(curve.axis, curve.values, style, color=colour, linewidth=1.2, label=label)
        axes.set_xlabel(" or ".join(dict.fromkeys(axis_title(each.axis_unit) for each in curves)))
        axes.set_ylabel(" or ".join(dict.fromkeys(quantity_title(x.quantity) for x in curves)))
        axes.set_title(f"The first {len(curves)} curves, from {preview.count} runs")
        if axes.get_legend_handles_labels()[1]:
            figure.legend(loc="outside right upper", fontsize="x-small")


def _panels(
    figure: Figure, answer: Spectrum | Proposal, first: Spectrum | Candidate
) -> dict[str, Axes]:
    names = list(by_name(first.spectrum, answer.quantity))
    figure.set_figheight(figure.get_figheight() + 2 * (len(names) - 1))
    grid = figure.subplots(len(names), sharex=True, squeeze=False)
    panels = dict(zip(names, grid.flat, strict=True))
    quantity = quantity_title(answer.quantity)
    for name, axes in panels.items():
        axes.set_ylabel(quantity if name == quantity else f"{quantity}, {literal(name)}")
    axes.set_xlabel(axis_title(answer.axis_unit))
    return panels


def _draw_curve(
    axes: Axes,
    answer: Spectrum | Proposal,
    source: Spectrum | Candidate,
    name: str,
    place: int,
    label: str,
) -> None:
    order, colour = np.argsort(answer.axis), COLOURS[place]
    axis, values = answer.axis[order], by_name(source.spectrum, answer.quantity)[name][order]
    width, depth = (1.2, 2) if place else (2, 2.5)  # The best lies on top.
    axes.plot(axis, values, color=colour, linewidth=width, zorder=depth, label=label)
    if sigmas := by_name(source.uncertainty, answer.quantity):
        sigma = sigmas[name][order]
        axes.fill_between(axis, values - sigma, values + sigma, color=colour, alpha=0.2, lw=0)


def _draw_band(axes: Axes, band: Band) -> None:
    for limit, marker, label in ((band.min, "^", "at least"), (band.max, "v", "at most")):
        if limit is not None:
            axes.plot(band.span, [limit] * 2, f"k{marker}-", zorder=3, label=label)
    axes.axvspan(*band.span, color="0.93", zorder=0)


def _design_label(design: Mapping[str, float]) -> str:
    text = ", ".join(f"{name} = {value:.4g}" for name, value in design.items())
    return literal(textwrap.shorten(text, LABEL_CHARACTERS, placeholder=" …"))
