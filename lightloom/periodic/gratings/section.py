"""A grating's cross-section: the walls of all its layers cut one period into spans."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from lightloom.periodic.geometry import MIN_FEATURE_NM, Geometry, Pattern, Slab
from lightloom.periodic.gratings import mesh
from lightloom.periodic.gratings.basis import LineWaves
from lightloom.periodic.gratings.even_basis import EvenWaves
from lightloom.periodic.sections import Basis, FieldScales, Walls
from lightloom.problems.values import Floats

Column = tuple[int, ...]  # The medium of each pattern in one span


class Spans(NamedTuple):
    start_nm: float
    lengths_nm: list[float]
    columns: list[Column]


@dataclass(frozen=True)
class Grating:
    """Meshes of one topology, over a period or between two mirrors. Arrays have a row for each."""

    slabs: tuple[Slab, ...]
    patterns: tuple[Pattern, ...]
    columns: tuple[Column, ...]
    degrees: tuple[tuple[int, ...], ...]  # Of the pieces in each span
    is_half: bool
    is_even: bool  # It has one wall between its mirrors, and both spans run towards that wall.
    start_nm: Floats
    lengths_nm: Floats  # (mesh, piece)

    @property
    def mirrors(self) -> tuple[bool, bool]:
        return self.is_half, True

    @property
    def topology(self) -> Hashable:
        """Meshes that share this can be solved as one batch."""
        rows = {pattern: row for row, pattern in enumerate(self.patterns)}
        layers = tuple((x.layer, rows.get(x.pattern, x.pattern)) for x in self.slabs)
        return layers, self.columns, self.degrees, self.is_half, self.is_even

    def size(self, walls: Walls) -> int:
        return (sum(map(sum, self.degrees)) + self.is_half) * (2 if walls[1] is None else 1)

    def waves(self, wavevector: Tensor, walls: Walls) -> Basis:
        media = {
            pattern: [column[row] for column in self.columns]
            for row, pattern in enumerate(self.patterns)
        }
        if self.is_even:
            return EvenWaves(self.start_nm, self.lengths_nm, self.degrees, media, walls)
        return LineWaves(self.start_nm, self.lengths_nm, self.degrees, media, walls, wavevector)


def joined(gratings: Sequence[Grating]) -> Grating:
    """Return meshes of one topology as one batch."""
    return replace(
        gratings[0],
        start_nm=np.concatenate([each.start_nm for each in gratings]),
        lengths_nm=np.concatenate([each.lengths_nm for each in gratings]),
    )


def grating_of(
    geometry: Geometry,
    scales: FieldScales,
    level: int,
    like: Grating | None = None,
    *,
    is_upright: bool,
    has_tm: bool,
) -> Grating:
    """Mesh one design, if possible with the topology of `like`.

    `is_upright` light comes along the normal, and `has_tm` light has some E across the walls.
    """
    layers = [slab.layer for slab in like.slabs] if like else []
    sliced = geometry.sliced(
        lambda slab: layers.count(slab.layer) or mesh.slice_count(slab, scales, level)
    )
    patterns = tuple(sliced.patterns)
    spans = _spans(patterns, geometry.cell_nm[0][0])
    half = _between_mirrors(spans) if is_upright else None
    start_nm, spans_nm, columns = half or spans
    is_even = half is not None and len(columns) == 2
    if like and (like.columns, like.is_half) == (tuple(columns), half is not None):
        ends = np.cumsum([0, *map(len, like.degrees)])
        stretch = spans_nm / np.add.reduceat(like.lengths_nm[0], ends[:-1])
        degrees, lengths_nm = like.degrees, like.lengths_nm * stretch.repeat(np.diff(ends))
    else:
        pieces = (
            mesh.even_pieces(spans_nm, scales, level)
            if is_even
            else _pieces(sliced, half or spans, scales, level, half is not None, has_tm=has_tm)
        )
        degrees = tuple(each.degrees for each in pieces)
        lengths_nm = np.array([[length for each in pieces for length in each.lengths_nm]])
    # A ridge with no width, or with no gap, leaves a film.
    films = {
        pattern: Pattern(media[0])
        for pattern, media in zip(patterns, zip(*columns, strict=True), strict=True)
        if len(set(media)) == 1
    }
    slabs = tuple(
        replace(x, pattern=films[x.pattern]) if x.pattern in films else x for x in sliced.slabs
    )
    return Grating(
        slabs,
        patterns,
        tuple(columns),
        degrees,
        half is not None,
        is_even,
        np.array([start_nm]),
        lengths_nm,
    )


def _spans(patterns: Sequence[Pattern], period_nm: float) -> Spans:
    """Return one period from a wall onwards, cut wherever any pattern changes its medium."""
    ridges = [(x.centre_nm[0], x.width_nm / 2) for each in patterns for x in each.inclusions]
    start_nm = ridges[0][0] - ridges[0][1]
    walls_nm = {(x + side * half - start_nm) % period_nm for x, half in ridges for side in (-1, 1)}
    cuts_nm = [0.0]
    for wall_nm in sorted(walls_nm):
        if cuts_nm[-1] + MIN_FEATURE_NM < wall_nm < period_nm - MIN_FEATURE_NM:
            cuts_nm.append(wall_nm)

    def medium(pattern: Pattern, x_nm: float) -> int:
        for each in reversed(pattern.inclusions):
            offset_nm = (x_nm - each.centre_nm[0] + period_nm / 2) % period_nm - period_nm / 2
            if abs(offset_nm) < each.width_nm / 2:
                return each.medium
        return pattern.background

    lengths_nm, columns = list[float](), list[Column]()
    for left_nm, right_nm in itertools.pairwise([*cuts_nm, period_nm]):
        column = tuple(medium(each, start_nm + (left_nm + right_nm) / 2) for each in patterns)
        if columns and column == columns[-1]:
            lengths_nm[-1] += right_nm - left_nm
        else:
            lengths_nm.append(right_nm - left_nm)
            columns.append(column)
    if len(columns) > 1 and columns[0] == columns[-1]:
        start_nm, lengths_nm[0] = start_nm - lengths_nm[-1], lengths_nm[0] + lengths_nm[-1]
        del lengths_nm[-1], columns[-1]
    return Spans(start_nm, lengths_nm, columns)


def _between_mirrors(spans: Spans) -> Spans | None:
    """Return half a period from one mirror to the next, if there are mirrors."""
    start_nm, lengths_nm, columns = spans
    count = len(columns)
    if count == 1:
        return Spans(start_nm, [lengths_nm[0] / 2], columns)
    for middle in range(count // 2):
        onwards = [(middle + step) % count for step in range(count // 2 + 1)]
        if count % 2 == 0 and all(
            columns[i] == columns[j] and abs(lengths_nm[i] - lengths_nm[j]) < 1e-6
            for i in onwards
            for j in [(2 * middle - i) % count]
        ):
            half_nm = [lengths_nm[i] / (2 if i in (middle, onwards[-1]) else 1) for i in onwards]
            mirror_nm = start_nm + sum(lengths_nm[:middle]) + half_nm[0]
            return Spans(mirror_nm, half_nm, [columns[i] for i in onwards])
    return None


def _pieces(
    sliced: Geometry, spans: Spans, scales: FieldScales, level: int, is_half: bool, *, has_tm: bool
) -> list[mesh.Pieces]:
    _, lengths_nm, columns = spans
    counts = np.bincount([slab.layer for slab in sliced.slabs])
    is_step = {slab.pattern: counts[slab.layer] > 1 for slab in sliced.slabs}
    patterns, finest_nm = sliced.patterns, []
    for right in range(len(columns)):
        pairs = zip(patterns, columns[right - 1], columns[right], strict=True)
        walls = [(pattern, (a, b)) for pattern, a, b in pairs if a != b]
        shortest_nm = min(lengths_nm[right - 1], lengths_nm[right])
        if not walls or (is_half and right == 0):
            finest_nm.append(np.inf)
            continue
        media = [medium for _, pair in walls for medium in pair]
        cut_nm = mesh.finest_cut_nm(media, shortest_nm / 2, scales, level, has_tm=has_tm)
        # The corners of a staircase are not the structure's, and need no resolving.
        finest_nm.append(
            max(cut_nm, shortest_nm / 2) if all(is_step[x] for x, _ in walls) else cut_nm
        )
    return [
        mesh.span_pieces(length_nm, ends_nm, max(scales.oscillation_per_nm), level)
        for length_nm, ends_nm in zip(
            lengths_nm, itertools.pairwise([*finest_nm, finest_nm[0]]), strict=True
        )
    ]
