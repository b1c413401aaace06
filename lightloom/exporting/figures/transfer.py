"""The pictures of the transfer study and of the similarity study."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from lightloom.exporting.figures.styles import COLOURS, Drawings
from lightloom.studies.contract.similarity import SimilarityStudy
from lightloom.studies.contract.transfer import Estimate, LearningCurve, TaskResult, TransferStudy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GAINS = {"error_ratio": "Error ratio $r_e$", "data_reduction": "Data reduction $r_D$"}


def transfer_drawings(study: TransferStudy) -> Drawings:
    drawings = {"fig4a": _losses, "fig4": _errors, "fig5": _gains}
    return {name: partial(draw, study) for name, draw in drawings.items()}


def similarity_drawings(study: SimilarityStudy) -> Drawings:
    return {"fig6": partial(_similarity, study)}


def _panels(study: TransferStudy, figure: "Figure") -> Iterator[tuple["Axes", TaskResult]]:
    columns = min(len(study.tasks), 5)
    rows = math.ceil(len(study.tasks) / columns)
    figure.set_size_inches(max(1.5 + 2.4 * columns, 7.5), 0.6 + 2.9 * rows)  # The legend needs 7.
    for index, (name, task) in enumerate(study.tasks.items(), start=1):
        axes = figure.add_subplot(rows, columns, index, title=name, yscale="log")
        axes.grid(alpha=0.25)
        yield axes, task
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False
    )


def _schemes(task: TaskResult) -> list[tuple[str, LearningCurve, str]]:
    return [("From scratch", task.scratch, COLOURS[0]), ("Fine-tuned", task.transfer, COLOURS[1])]


def _losses(study: TransferStudy, figure: "Figure") -> None:
    for axes, task in _panels(study, figure):
        for label, curve, colour in _schemes(task):
            losses = curve.losses
            axes.plot(losses.epoch, losses.validation, color=colour, label=f"{label}: validation")
            axes.plot(losses.epoch, losses.training, ":", color=colour, label="training")
    figure.supxlabel("Epoch, at the largest size", fontsize=10)
    figure.supylabel("Loss", fontsize=10)


def _errors(study: TransferStudy, figure: "Figure") -> None:
    for axes, task in _panels(study, figure):
        for label, curve, colour in _schemes(task):
            sizes = np.array([each.samples for each in curve.results])
            means = 100 * np.array([each.mean for each in curve.results])
            bands = 100 * np.array([each.interval or (each.mean,) * 2 for each in curve.results])
            axes.fill_between(sizes, *np.maximum(bands.T, means / 3), color=colour, alpha=0.2, lw=0)
            axes.plot(sizes, means, "o", color=colour, markersize=4, label=label)
            smooth = np.geomspace(sizes[0], sizes[-1])
            fitted = np.exp(np.polynomial.Polynomial(curve.fit)(np.log(smooth)))
            axes.plot(smooth, 100 * fitted, color=colour)
        axes.axhline(100 * study.target_mare, color="0.4", linestyle=":", label="Target")
        axes.set_xscale("log")
        _plain_ticks(axes)
    figure.supxlabel(f"New samples ({study.architecture}; bands are 95 % intervals)", fontsize=10)
    figure.supylabel("Test MARE (%)", fontsize=10)


def _gains(study: TransferStudy, figure: "Figure") -> None:
    figure.set_size_inches(10, 3.8)
    ratios, reductions = figure.subplots(1, 2)
    for (name, task), colour in zip(study.tasks.items(), cycle(COLOURS)):
        _estimates(ratios, task.error_ratios, colour, name)
        percent = [(100 * error, each) for error, each in task.data_reductions]
        _estimates(reductions, percent, colour, name)
    ratios.axhline(1, color="0.4", linewidth=0.8)
    ratios.set(xlabel="New samples", ylabel=_GAINS["error_ratio"], xscale="log", ylim=(0, None))
    reductions.set(xlabel="Test MARE (%). Dashed: extrapolated", xscale="log")
    reductions.set(ylabel=_GAINS["data_reduction"], ylim=(max(reductions.get_ylim()[0], -1), 1.02))
    _plain_ticks(ratios)
    _plain_ticks(reductions)
    figure.legend(*ratios.get_legend_handles_labels(), loc="outside right center", frameon=False)


def _estimates(
    axes: "Axes", curve: Sequence[tuple[float, Estimate]], colour: str, name: str
) -> None:
    x, y, is_beyond = np.array([(at, each.value, each.extrapolated) for at, each in curve], float).T
    axes.plot(x, y, "--", color=colour, linewidth=1)
    marker = "o" if len(x) == 1 else ""
    axes.plot(x, np.where(is_beyond, np.nan, y), color=colour, marker=marker, label=name)


def _plain_ticks(axes: "Axes") -> None:
    """Label logarithmic axes with plain numbers, closely enough for a range under a decade."""
    from matplotlib.ticker import LogLocator, NullFormatter

    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            decades = np.ptp(np.log10(axis.get_view_interval()))
            marks = (1, 3) if decades > 0.95 else (1, 1.5, 2, 3, 5, 7)
            axis.set_major_locator(LogLocator(subs=marks))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())


def _similarity(study: SimilarityStudy, figure: "Figure") -> None:
    gains = _GAINS if study.transfer_study else {}
    figure.set_size_inches(6 + 3.2 * len(gains), 3.8)
    clouds, *panels = figure.subplots(1, 1 + len(gains), squeeze=False)[0]
    for (name, cluster), colour in zip(study.clusters.items(), cycle(("0.3", *COLOURS))):
        clouds.scatter(*np.array(cluster.points).T, s=5, color=colour, alpha=0.3, linewidths=0)
        clouds.plot(*cluster.centroid, "o", color=colour, markeredgecolor="white", label=name)
        for axes, gain in zip(panels, gains, strict=True):
            if (found := getattr(cluster, gain)) and found.value is not None:
                fill = "none" if found.extrapolated else "full"
                axes.plot(cluster.distance, found.value, "o", color=colour, fillstyle=fill)
    first, second = study.explained_variance
    clouds.set(xlabel=f"Component 1 ({first:.0%})", ylabel=f"Component 2 ({second:.0%})")
    for axes, (gain, label) in zip(panels, gains.items(), strict=True):
        axes.set(xlabel="Centroid distance. Open: extrapolated", ylabel=label, xlim=(0, None))
        if found := study.correlations.get(gain):
            axes.set_title(f"Pearson {found.pearson:.2f}, Spearman {found.spearman:.2f}", size=10)
    figure.legend(loc="outside right center", frameon=False)
