"""A component study's pictures."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from lightloom.exporting.figures.styles import COLOURS, Drawings
from lightloom.exporting.tables import heading
from lightloom.studies.contract.components import ComponentStudy, Sweep, Variant

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def component_drawings(study: ComponentStudy) -> Drawings:
    """Return the figures that the study's variants allow."""
    return {
        name: partial(draw, study=study, sweeps=sweeps)
        for name, (draw, variants) in _FIGURES.items()
        if (sweeps := _sweeps(study, variants))
    }


def _sweeps(study: ComponentStudy, variants: Sequence[Variant]) -> list[Sweep]:
    return [each for each in study.sweeps[: len(study.seconds)] if each.variant in variants]


def _losses(
    splits: Sequence[str], figure: "Figure", study: ComponentStudy, sweeps: Sequence[Sweep]
) -> None:
    figure.set_size_inches(1 + 4.5 * len(splits), 3.8)
    panels = figure.subplots(1, len(splits), sharey=True, squeeze=False)[0]
    for axes, split in zip(panels, splits, strict=True):
        for sweep, colour in zip(sweeps, COLOURS, strict=False):
            counts = [each.components for each in sweep.losses]
            values = [getattr(each, split) for each in sweep.losses]
            axes.plot(counts, values, "o-", color=colour, markersize=4, label=sweep.variant)
        axes.set(xlabel="Components K", title=f"{split.capitalize()} loss")
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("Negative log-likelihood")
    panels[0].legend(frameon=False)


def _solutions(figure: "Figure", study: ComponentStudy, sweeps: Sequence[Sweep]) -> None:
    figure.set_size_inches(10, 6)
    figure.suptitle(f"{sweeps[0].variant}: the heaviest solutions, simulated again")
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for axes, component, colour in zip(panels.flat, sweeps[0].example, COLOURS, strict=False):
        axes.plot(study.axis, study.target, color="0.25", label="Target")
        if component.spectrum:
            axes.plot(study.axis, component.spectrum, "--", color=colour, label="Solution")
        values = ", ".join(
            f"{name} = {mu:.4g}" for name, mu in zip(study.design, component.mu, strict=True)
        )
        axes.set_title(f"Π = {component.pi:.2f}\n{values}", fontsize=9, parse_math=False)
        axes.legend(frameon=False, fontsize=8)
    figure.supxlabel(
        f"Axis ({study.axis_unit})"
        if study.axis_unit[-1] != "m"
        else f"Wavelength ({study.axis_unit})",
        fontsize=10,
    )
    figure.supylabel(study.quantity.capitalize(), fontsize=10)


def _densities(
    total: bool, figure: "Figure", study: ComponentStudy, sweeps: Sequence[Sweep]
) -> None:
    figure.set_size_inches(2.5 * len(study.design), 0.6 + 2.4 * len(sweeps))
    what = "Total density" if total else "The heaviest components' densities, weighted by Π"
    figure.suptitle(f"{what}. Dotted: the true design")
    rows: Sequence[Sequence[Axes]] = figure.subplots(
        len(sweeps), len(study.design), squeeze=False
    ).tolist()
    for sweep, panels in zip(sweeps, rows, strict=True):
        for axes, (name, truth) in zip(panels, study.design.items(), strict=True):
            found = study.densities[sweep.variant][name]
            for curve, colour in zip(
                [found.total] if total else found.components, COLOURS, strict=False
            ):
                axes.plot(found.values, curve, color=colour)
            axes.axvline(truth, color="0.25", linestyle=":")
            axes.set_xlabel(heading(name, study.units[name]), parse_math=False)
        panels[0].set_ylabel(f"{sweep.variant}: density")


_TL1: tuple[Variant, ...] = ("plain", "AE", "TL1", "AE+TL1")
_TL2: tuple[Variant, ...] = ("plain", "AE", "TL2", "AE+TL2")
_FIGURES: dict[str, tuple[Callable[..., None], tuple[Variant, ...]]] = {
    "fig3": (partial(_losses, ("training", "validation")), _TL1),
    "fig4": (partial(_losses, ("training", "validation")), _TL2),
    "fig5": (partial(_losses, ("test",)), _TL1),
    "fig6": (partial(_losses, ("test",)), _TL2),
    "fig7": (_solutions, ("plain",)),
    "fig8": (partial(_densities, False), ("plain",)),
    "fig9": (_solutions, ("TL1",)),
    "fig10": (partial(_densities, False), ("TL1",)),
    "fig11": (partial(_densities, True), ("plain", "TL1")),
}
