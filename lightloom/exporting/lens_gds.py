"""The mask of a lens: a cell for each element, and a reference to one at each site."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import gdstk
import numpy as np
from numpy.typing import NDArray

from lightloom.exporting.gds import NOTE_LAYER, PATTERN_LAYER, PRECISION_UM
from lightloom.exporting.periodic_gds import shape_polygons
from lightloom.lenses.contract.results import Metalens
from lightloom.lenses.lens import Lens
from lightloom.periodic.geometry import Geometry, Pattern, resolver

REACH_STEPS = 2**30  # Readers subtract 32-bit coordinates, so only half their range is safe.
_NAME_BYTES = 6
# The records of one reference, each behind its length and its type: SREF, SNAME, XY and ENDEL
_REFERENCE = np.dtype(
    [
        ("start", "V8"),
        ("name", f"S{_NAME_BYTES}"),
        ("xy_start", "V4"),
        ("xy", ">i4", 2),
        ("end", "V4"),
    ]
)
_BLANK = np.frombuffer(
    bytes.fromhex("00040a00 000a1206" + "00" * _NAME_BYTES + "000c1003" + "00" * 8 + "00041100"),
    _REFERENCE,
)
_ENDING = bytes.fromhex("00040700 00040400")  # ENDSTR and ENDLIB


def lens_gds(lens: Lens, result: Metalens) -> Iterator[bytes]:
    """Yield the file in parts. gdstk would hold all references in memory, so they are ours."""
    step_um = PRECISION_UM
    while (lens.sites.radius_um + lens.sites.pitch_um) / step_um > REACH_STEPS:
        step_um *= 10
    names = np.array([f"E{row:05}" for row in range(len(lens.library))], f"S{_NAME_BYTES}")
    yield _without_references(lens, result, names, step_um).removesuffix(_ENDING)
    for band in lens.sites.bands():
        x_um, y_um, elements = lens.chooser.in_band(band)
        references = _BLANK.repeat(len(elements))
        references["name"] = names[elements]
        references["xy"] = np.rint(np.column_stack([x_um, y_um]) / step_um)
        yield references.tobytes()
    yield _ENDING


def _without_references(
    lens: Lens, result: Metalens, names: NDArray[np.bytes_], step_um: float
) -> bytes:
    """Return a file whose last cell is the top one."""
    resolve, units, used = resolver(result.recipe.cell), result.library.units, lens.chooser.elements
    geometries = [
        resolve(dict(zip(units, each, strict=True))) for each in lens.library.designs[used]
    ]
    cells = [gdstk.Cell(name.decode()) for name in names[used]]
    layers = _layers(geometries)
    for cell, geometry in zip(cells, geometries, strict=True):
        for layer, slab in enumerate(layers, PATTERN_LAYER):
            cell.add(*_polygons(geometry.slabs[slab].pattern, layer))
    request, top = lens.request, gdstk.Cell("LENS")
    notes = [
        f"Lengths in um. {result.elements} elements, {lens.sites.pitch_um:g} um apart, for "
        f"{', '.join(f'{each:g}' for each in request.designed_nm)} nm.",
        "Drawn: the elements, at half height. Cells are numbered as in the library, from 0.",
        *(f"Layer {slab} is on {layer}/0." for layer, slab in enumerate(layers, PATTERN_LAYER)),
    ]
    top.add(*(gdstk.Label(line, (0, -2 * row), layer=NOTE_LAYER) for row, line in enumerate(notes)))
    library = gdstk.Library("LIGHTLOOM", unit=1e-6, precision=1e-6 * step_um).add(*cells, top)
    with tempfile.TemporaryDirectory() as folder:
        library.write_gds(path := Path(folder) / "lens.gds")
        return path.read_bytes()


def _layers(geometries: list[Geometry]) -> list[int]:
    """Return the first of each set of patterned layers that look alike from above."""
    firsts: dict[object, int] = {}
    for slabs in zip(*(each.slabs for each in geometries), strict=True):
        if slabs[0].pattern.inclusions:
            shapes = (shape for slab in slabs for shape in slab.pattern.inclusions)
            look = tuple(replace(each, medium=0, wall_angle_deg=90) for each in shapes)
            firsts.setdefault(look, slabs[0].layer)
    return list(firsts.values())


def _polygons(pattern: Pattern, layer: int) -> list[gdstk.Polygon]:
    """A shape of the background's medium cuts those before it."""
    polygons: list[gdstk.Polygon] = []
    for shape in pattern.inclusions:
        cuts = bool(polygons) and shape.medium == pattern.background
        own = shape_polygons(shape)
        polygons = gdstk.boolean(polygons, own, "not" if cuts else "or", PRECISION_UM, layer)
    return polygons
