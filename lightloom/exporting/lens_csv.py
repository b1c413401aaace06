"""The layout of a lens as a table, with a row for each site."""

from collections.abc import Iterator

import numpy as np

from lightloom.exporting.tables import csv_start, heading
from lightloom.lenses.contract.results import Metalens
from lightloom.lenses.lens import Lens


def lens_csv(lens: Lens, result: Metalens) -> Iterator[str]:
    """Yield the file in parts. Each number is written once, and then only looked up."""
    report = result.library
    yield csv_start([["x (um)", "y (um)", *(heading(x, report.units[x]) for x in report.sizes)]])
    rows = zip(*report.sizes.values(), strict=True)
    sizes = np.array([",".join(f"{x:.10g}" for x in row) + "\r\n" for row in rows], object)
    for band in lens.sites.bands():
        x, y = (
            np.array([f"{um:.10g}," for um in each.ravel()], object)
            for each in (band.x_um, band.y_um)
        )
        row, column = np.nonzero(band.is_inside)
        parts = np.column_stack([x[column], y[row], sizes[lens.chooser.in_band(band)[2]]])
        yield "".join(parts.ravel().tolist())
