"""Mask layouts as GDSII, in micrometres, centred on the origin."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import gdstk
import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.problems.elements import Crosses, Elements, Library
from lightloom.problems.values import Floats

PRECISION_UM = 1e-6
PATTERN_LAYER, NOTE_LAYER = 1, 100
CIRCLE_CORNERS = 128  # A multiple of 4, so that a circle's width and height are exact.
_CIRCLE = gdstk.Polygon(
    np.exp(2j * np.pi * np.arange(CIRCLE_CORNERS) / CIRCLE_CORNERS).tolist(), PATTERN_LAYER
)


def array_gds(
    elements: Elements,
    sizes: Floats,
    block: int,
    pitch_um: float,
    *,
    positive: bool,
    notes: Sequence[str],
) -> bytes:
    """Draw each element of (C, N, M), or its cell around it. Columns run along +x."""
    pitch_um, top = on_grid(pitch_um), gdstk.Cell("ARRAY")
    steps = np.round(np.moveaxis(sizes * (sizes[0] > 0), 0, -1) / PRECISION_UM).astype(int)
    distinct, kinds = np.unique(steps.reshape(-1, len(sizes)), axis=0, return_inverse=True)
    square = gdstk.rectangle((-pitch_um / 2,) * 2, (pitch_um / 2,) * 2, layer=PATTERN_LAYER)
    cells = []
    for size, size_um in zip(distinct.tolist(), distinct * PRECISION_UM, strict=True):
        stop_if_cancelled()
        shapes = _outline(elements, size_um) if size[0] else []
        if not positive:
            shapes = gdstk.boolean(square, shapes, "not", PRECISION_UM, PATTERN_LAYER)
        cells.append(gdstk.Cell(f"SIZE_{'_'.join(map(str, size))}").add(*shapes))
    first_y, first_x = (-(side * block - 1) * pitch_um / 2 for side in sizes.shape[1:])
    for (row, column), kind in np.ndenumerate(kinds.reshape(sizes.shape[1:])):
        stop_if_cancelled()
        origin = (first_x + column * block * pitch_um, first_y + row * block * pitch_um)
        top.add(
            gdstk.Reference(
                cells[kind], origin, columns=block, rows=block, spacing=(pitch_um, pitch_um)
            )
        )
    rows, columns = (side * block for side in sizes.shape[1:])
    facts = f"{rows} rows and {columns} columns, {pitch_um:g} um apart, on layer {PATTERN_LAYER}/0."
    return gds_bytes(top, cells, [facts, "Cells are named by their sizes, in millionths.", *notes])


def _outline(elements: Elements, sizes_um: Floats) -> list[gdstk.Polygon]:
    """An element of unknown shape gets a mark on the notes' layer, to be replaced by its own."""
    if isinstance(elements, Crosses):
        return [gdstk.cross((0, 0), 2 * sizes_um[0], elements.arm_width_um, PATTERN_LAYER)]
    if not isinstance(elements, Library):
        return [_CIRCLE.copy().scale(sizes_um[0])]
    meaning, (x_um, y_um) = elements.size_means, elements.half_widths_um(sizes_um)
    if meaning is None:
        return [gdstk.cross((0, 0), sizes_um[0], sizes_um[0] / 10, NOTE_LAYER)]
    if meaning in ("side", "sides"):
        return [gdstk.rectangle((-x_um, -y_um), (x_um, y_um), PATTERN_LAYER)]
    return [_CIRCLE.copy().scale(x_um, y_um)]


def on_grid(length_um: float) -> float:
    return round(length_um / PRECISION_UM) * PRECISION_UM


def gds_bytes(top: gdstk.Cell, cells: Sequence[gdstk.Cell], notes: Sequence[str]) -> bytes:
    """Return the file, with the notes as text on a layer of their own."""
    lines = ["Lengths in um.", *notes]
    top.add(*(gdstk.Label(line, (0, -2 * row), layer=NOTE_LAYER) for row, line in enumerate(lines)))
    library = gdstk.Library("LIGHTLOOM", unit=1e-6, precision=1e-6 * PRECISION_UM).add(top, *cells)
    with tempfile.TemporaryDirectory() as folder:
        library.write_gds(path := Path(folder) / "layout.gds")
        return path.read_bytes()
