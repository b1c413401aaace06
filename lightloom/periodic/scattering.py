"""What a run of coherent layers does to light that enters it from one side.

An amplitude is a plane wave's E, tilted back into the plane of the layers about its TE direction.
So its size is that of E, and it is smooth where an order passes through the normal or grazes. Its
two components lie along and across the plane of incidence, which for order 0 is TM and TE.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lightloom.problems.values import Complexes

TM, TE = 0, 1


@dataclass(frozen=True)
class Passage:
    """Coherent layers, in the order in which the light meets them, between two media.

    Face j lies before the j-th of them. The face after the last one lies `depth_nm` into `exit`.
    """

    entry: int
    layers: tuple[int, ...]
    exit: int
    is_upwards: bool
    components: tuple[int, ...]  # Those of the incident amplitude that are solved for
    faces: tuple[int, ...] = ()  # Where the power that crosses is wanted
    depth_nm: float = 0.0
    takes_all_orders: bool = False  # Light from an incoherent layer comes in each of its orders.


class Scattering(NamedTuple):
    """Each input is one component of one incident order, with amplitude 1."""

    reflected: Complexes  # (input, order, 2, ..., points)
    transmitted: Complexes
    flux: Complexes  # (face, input, input, ..., points): inputs a send aᴴ flux a through a face
    # Like `reflected`: a fixed mixture of the fields at all faces. A line of quality Q leaves a
    # trace of 1 / √Q in it, but only of 1 / Q in the waves that leave.
    inside: Complexes


def as_columns(passes: Sequence[Scattering]) -> Complexes:
    """Return all of one design's numbers as (points, columns)."""
    return np.concatenate([x.reshape(-1, x.shape[-1]) for each in passes for x in each]).T


def from_columns(columns: Complexes, like: Sequence[Scattering]) -> list[Scattering]:
    """Undo `as_columns`, for any number of points."""
    shapes = [x.shape[:-1] for each in like for x in each]
    parts = np.split(columns.T, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
    arrays = (x.reshape(*shape, len(columns)) for x, shape in zip(parts, shapes, strict=True))
    return [Scattering(*(next(arrays) for _ in each)) for each in like]
