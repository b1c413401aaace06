"""What can be made: sizes on a grid, no shape too narrow, and no gap too narrow."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from lightloom.design.contract.designs import Narrowing
from lightloom.design.narrowing import narrow
from lightloom.design.region import Region
from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.periodic.geometry import MIN_FEATURE_NM, Geometry, Inclusion, Size
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Flags, Floats

FEWEST_STEPS, MOST_STEPS = 50, 1000  # Along one parameter
SLACK_NM = 1e-9


def region_on_grid(problem: SpectralProblem, request: MetalensJob) -> Region:
    """Where the request gives no `grid`, it is a power of ten, such as 1 nm for 60 to 200 nm."""
    whole = Region.of(problem)
    asked = narrow(problem, whole, request)
    grid = {
        name: step or 10.0 ** math.floor(math.log10((high - low) / FEWEST_STEPS))
        for name, step, low, high in zip(
            problem.names, asked.grid, asked.low, asked.high, strict=True
        )
        if low < high
    }
    ends = zip(asked.low.tolist(), asked.high.tolist(), strict=True)
    bounds = dict(zip(problem.names, ends, strict=True))
    return narrow(problem, whole, Narrowing(bounds=bounds, grid=grid))


def grid_designs(region: Region, base: Floats, columns: Sequence[int], most: int) -> Floats:
    """Return `base` with up to `most` values, from end to end, in each of some columns."""
    axes = []
    for column in columns:
        low, high, step = region.low[column], region.high[column], region.grid[column]
        axes.append(np.linspace(low, high, min(round((high - low) / step) + 1, most)))
    values = np.array(list(itertools.product(*axes)))
    designs = np.tile(base, (len(values), 1))
    designs[:, columns] = values
    return region.unscale(region.scale(designs))


def values_each(count: int, columns: Sequence[int]) -> int:
    """Return how many values in each of some columns make about `count` designs."""
    return round(math.pow(count, 1 / max(len(columns), 1)))


def can_be_made(geometry: Geometry, request: MetalensJob) -> Flags:
    """Judge a geometry that was resolved for many designs, at the top and the foot of each wall.

    Each element keeps half the gap to the edge of its own cell, so any two can be neighbours.
    """
    first, second = (complex(np.mean(x), np.mean(y)) for x, y in geometry.cell_nm)
    neighbours = [first, second, second - first] if second.real else [first, second]
    is_fine = np.ones(1, bool)
    for slab in geometry.slabs:
        for side in (-0.5, 0.5) if slab.pattern.inclusions else ():
            shapes = slab.pattern.at_depth(side * slab.thickness_nm).inclusions
            for shape in shapes:
                is_fine = is_fine & (_narrowest_nm(shape) >= request.min_size_nm - SLACK_NM)
            for vector in neighbours:
                gap_nm = abs(vector) - _extent_nm(shapes, vector / abs(vector))
                is_fine = is_fine & (gap_nm >= max(request.min_gap_nm, MIN_FEATURE_NM) - SLACK_NM)
    return is_fine


def _narrowest_nm(shape: Inclusion) -> Size:
    if shape.shape == "ring":
        return np.minimum(shape.arm_nm, shape.width_nm - 2 * shape.arm_nm)
    return shape.arm_nm if shape.shape == "cross" else np.minimum(shape.width_nm, shape.length_nm)


def _extent_nm(shapes: Sequence[Inclusion], direction: complex) -> Size:
    """Return the length of the shapes' shadow on a line."""
    starts, ends = [], []
    for shape in shapes:
        own = direction * np.exp(-1j * np.radians(shape.rotation_deg))
        cos, sin = np.abs(own.real), np.abs(own.imag)
        width, length, arm = shape.width_nm, shape.length_nm, shape.arm_nm
        if shape.shape == "cross":
            size = np.maximum(width * cos + arm * sin, arm * cos + length * sin)
        elif shape.shape == "rectangle":
            size = width * cos + length * sin - 2 * shape.corner_radius_nm * (cos + sin - 1)
        else:
            size = np.hypot(width * cos, length * sin)
        middle = shape.centre_nm[0] * direction.real + shape.centre_nm[1] * direction.imag
        starts.append(middle - size / 2)
        ends.append(middle + size / 2)
    return np.max(np.broadcast_arrays(*ends), 0) - np.min(np.broadcast_arrays(*starts), 0)
