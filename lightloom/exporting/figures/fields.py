"""The fields in a cross-section of one cell."""

import numpy as np
from matplotlib.figure import Figure

from lightloom.exporting.figures.canvas import literal, new_figure
from lightloom.periodic.contract.fields import Fields

# The field is singular at a metal corner, and a few points there must not darken all the others.
BRIGHTEST_SHARE = 0.002
MOST_STRETCHED = 4  # A section that is longer than this, over its width, is not drawn to scale.


def draw_fields(fields: Fields) -> Figure:
    grids = {"|E|² / |E₀|²": fields.electric, "|H|² / |H₀|²": fields.magnetic}
    if np.any(fields.absorbed_per_nm):
        grids["absorbed power (1/nm)"] = fields.absorbed_per_nm
    spans_nm = sorted([np.ptp(fields.horizontal_nm), np.ptp(fields.vertical_nm)])
    with new_figure(1 + 3.7 * len(grids), 4.5) as figure:
        figure.set_layout_engine("compressed")
        panels = figure.subplots(1, len(grids), sharey=True)
        for axes, (title, grid) in zip(panels, grids.items(), strict=True):
            top = np.quantile(grid, 1 - BRIGHTEST_SHARE) or np.max(grid)
            mesh = axes.pcolormesh(
                fields.horizontal_nm, fields.vertical_nm, grid, vmin=0, vmax=top, cmap="magma"
            )
            mesh.set_rasterized(True)
            for line in fields.outline:
                axes.plot(*np.transpose(line), "w", lw=0.7, scalex=False, scaley=False)
            axes.set(title=title, xlabel=f"{fields.plane[0]} (nm)")
            axes.set_aspect("equal" if spans_nm[1] <= MOST_STRETCHED * spans_nm[0] else "auto")
            figure.colorbar(mesh, ax=axes, shrink=0.8, extend="max")
        panels[0].set_ylabel(f"{fields.plane[1]} (nm)")
        (normal,) = set("xyz") - set(fields.plane)
        light = f", in the light of {literal(fields.response)}" if fields.response else ""
        place = f"At {fields.at:g} on the axis, in the plane {normal} = {fields.position_nm:g} nm"
        figure.suptitle(place + light, fontsize="medium")
    return figure
