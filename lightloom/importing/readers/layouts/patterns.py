"""Pairs of an array's layout and its far field's amplitude."""

import math
import re

import numpy as np

from lightloom.importing.readers.containers.array_files import Arrays
from lightloom.importing.readers.curves import MASKED, NOT_FINITE, UNUSED, Findings
from lightloom.importing.readers.layouts.arrays import find_array, numeric
from lightloom.importing.readers.layouts.masks import bad_places, is_mask
from lightloom.importing.readers.numerics import is_number
from lightloom.importing.readers.spelling.headings import axis_heading
from lightloom.importing.readers.spelling.numbers import NUMBER
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.sweeps import Patterns

_GEOMETRY = r"geometr(y|ies)|layouts?|radii"
_AMPLITUDE = r"amplitudes?(_um)?|(abs_?)?e|e_?abs|far_?fields?"
_BLOCK_HEADING = re.compile(r"(.+)\[(\d{1,4})\]\[(\d{1,4})\]( \(.*\))?")
_ANGLE_HEADING = re.compile(rf"\|F\| at ({NUMBER}) deg.*", re.I)


def table_arrays(table: Table) -> Arrays:
    """Return the arrays in lightloom's CSV of an array dataset, or none for any other table."""
    blocks, angles = {}, {}
    for heading, column in zip(table.headings, table.columns, strict=True):
        if match := _BLOCK_HEADING.fullmatch(heading[:300]):
            blocks[match[1], int(match[2]), int(match[3])] = column
        elif match := _ANGLE_HEADING.fullmatch(heading):
            angles[float(match[1].replace(",", "."))] = column
    if not blocks or not angles:
        return {}
    names = list(dict.fromkeys(name for name, _, _ in blocks))
    shape = len(names), max(key[1] for key in blocks) + 1, max(key[2] for key in blocks) + 1
    if len(blocks) != math.prod(shape):
        raise InvalidInputError(f"Some of its {shape[1]} × {shape[2]} blocks have no column.")
    sizes = [blocks[names[channel], row, column] for channel, row, column in np.ndindex(shape)]
    return {
        "geometry": np.stack(sizes, 1).reshape(-1, *shape),
        "amplitude": np.stack(list(angles.values()), 1),
        "theta_deg": np.array(list(angles)),
    }


def read_patterns(arrays: Arrays, findings: Findings) -> Patterns | None:
    """Return None unless the arrays are such pairs."""
    names = find_array(arrays, _GEOMETRY), find_array(arrays, _AMPLITUDE)
    if not names[0] or not names[1]:
        return None
    arrays = numeric({k: v for k, v in arrays.items() if k != "dipoles_um3" and v.size > 1})
    if names[0] not in arrays or names[1] not in arrays:
        raise InvalidInputError("`geometry` and `amplitude` must be arrays of numbers.")
    geometry, amplitude = arrays[names[0]].real, arrays[names[1]]
    if geometry.ndim < 3 and any(axis_heading(name) is not None for name in arrays):
        return None
    if amplitude.ndim == 2 and len(geometry) not in amplitude.shape:  # MATLAB puts runs last.
        geometry = np.moveaxis(geometry, -1, 0)
        geometry = np.moveaxis(geometry, -1, 1) if geometry.ndim == 4 else geometry
    if amplitude.ndim == 2 and len(amplitude) != len(geometry):
        amplitude = amplitude.T
    if geometry.ndim not in (3, 4) or amplitude.ndim != 2 or len(geometry) != len(amplitude):
        raise InvalidInputError(
            f"`geometry` has shape {arrays[names[0]].shape}, and `amplitude` "
            f"{arrays[names[1]].shape}. Give (runs, N, M) or (runs, C, N, M), and (runs, angles)."
        )
    geometry = geometry if geometry.ndim == 4 else geometry[:, None]
    amplitude = np.abs(amplitude) if np.iscomplexobj(amplitude) else amplitude
    if np.mean(amplitude < 0) > 0.05:
        raise InvalidInputError("Many amplitudes are negative. Give |E|, not dB or a real part.")

    is_masked = np.zeros(len(amplitude), bool)
    for name, flags in arrays.items():
        if is_mask(name, flags) and len(amplitude) in flags.shape[:1]:
            is_masked |= bad_places(name, flags, findings).reshape(len(amplitude), -1).any(1)
    kept = findings.keep(
        {
            MASKED: is_masked,
            NOT_FINITE: ~np.asarray(
                is_number(amplitude).all(1) & is_number(geometry).all((1, 2, 3))
            ),
            UNUSED: ~np.asarray(amplitude.any(1)),
            "Some of its amplitudes are negative.": np.asarray((amplitude < 0).any(1)),
        }
    )
    theta_deg, amplitude = None, amplitude[kept]
    if angles := find_array(arrays, r"(thetas?|angles?)(_deg|_rad)?"):
        theta_deg = arrays[angles].real.ravel()
        if theta_deg.shape != amplitude.shape[1:] or not is_number(theta_deg).all():
            raise InvalidInputError(f"`{angles}` must have one angle for each amplitude of a run.")
        if angles.lower().endswith("rad"):
            theta_deg = np.degrees(theta_deg)
        elif not angles.lower().endswith("deg") and np.abs(theta_deg).max() < 2 * np.pi + 0.01:
            raise InvalidInputError(f"`{angles}` has no unit. Name it `theta_deg` or `theta_rad`.")
        order = np.argsort(theta_deg)
        theta_deg, amplitude = theta_deg[order], amplitude[:, order]
    return Patterns(geometry[kept], amplitude, theta_deg, findings.dropped, findings.warnings)
