"""Far fields: the polar cut, and the pattern over both hemispheres."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.figure import Figure
from matplotlib.projections.polar import PolarAxes
from numpy.typing import ArrayLike

from lightloom.arrays.contract.far_fields import FarFieldAnswer, Pattern
from lightloom.exporting.figures.canvas import new_figure
from lightloom.exporting.figures.styles import LINE_STYLES
from lightloom.problems.values import Floats

RANGE_DB = 50


def draw_far_fields(fields: Sequence[FarFieldAnswer], *, in_db: bool) -> Figure:
    """The first field gives the scale and any pattern."""
    first = fields[0]
    title = f"20 log₁₀(|F| / 1 {first.unit}) (dB)" if in_db else f"|F| ({first.unit})"
    columns = 3 if first.pattern else 1
    with new_figure(13 if first.pattern else 6, 5.5) as figure:
        axes = cast(PolarAxes, figure.add_subplot(1, columns, 1, projection="polar"))
        limits = _limits(first.amplitude_um, in_db)
        for field, style in zip(fields, LINE_STYLES, strict=False):
            radii = _scaled(field.amplitude_um, in_db).clip(limits[0])
            axes.plot(np.radians(field.theta_deg), radii, style, lw=1.2, label=field.engine)
        axes.set_theta_zero_location("N")
        axes.set_thetalim(0, np.pi)
        axes.set_ylim(limits[0], limits[1] + 0.05 * (limits[1] - limits[0]))
        axes.tick_params(axis="y", labelleft=False, labelright=True, labelsize="small")
        half_plane = "" if first.phi_deg is None else f" at φ = {first.phi_deg:g}°"
        axes.set_title(title + half_plane)
        axes.legend(loc="upper left", bbox_to_anchor=(0.76, 0.9))
        figure.supxlabel(
            "{} × {} elements in z = 0. θ is measured from +z, and φ from +x towards +y.".format(
                *first.elements
            ),
            fontsize="small",
        )
        if first.pattern:
            _draw_pattern(figure, first.pattern, title, in_db)
    return figure


def _draw_pattern(figure: Figure, pattern: Pattern, title: str, in_db: bool) -> None:
    low, high = _limits(pattern.amplitude_um, in_db)
    theta_deg = np.asarray(pattern.theta_deg)
    halves = {"Towards +z: the radius is θ": theta_deg}
    halves["Towards −z: the radius is 180° − θ"] = 180 - theta_deg
    panels = []
    for place, (name, radii_deg) in enumerate(halves.items(), start=2):
        axes, rows = figure.add_subplot(1, 3, place, projection="polar"), radii_deg <= 90
        values = _scaled(pattern.amplitude_um, in_db)[rows]
        mesh = axes.pcolormesh(
            np.radians(pattern.phi_deg), radii_deg[rows], values, vmin=low, vmax=high, cmap="magma"
        )
        mesh.set_rasterized(True)
        axes.set(title=name, ylim=(0, 90))
        axes.set_yticks([30, 60], ["30°", "60°"], color="white", fontsize="small")
        axes.grid(alpha=0.25)
        panels.append(axes)
    figure.colorbar(mesh, ax=panels, label=title, shrink=0.65)


def _scaled(amplitude_um: ArrayLike, in_db: bool) -> Floats:
    values_um = np.asarray(amplitude_um, dtype=np.float64)
    return 20 * np.log10(values_um.clip(1e-30)) if in_db else values_um


def _limits(amplitude_um: ArrayLike, in_db: bool) -> tuple[float, float]:
    top = float(_scaled(amplitude_um, in_db).max())
    return (top - RANGE_DB, top) if in_db else (0, top or 1)
