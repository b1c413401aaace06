"""Scalar diffraction from the sites of a lens, with no paraxial approximation.

A direct sum costs sites × points. But between points that lie close together, the ratio of their
kernels is a smooth function across the lens. Interpolating that ratio on Chebyshev nodes replaces
all the sites by a few thousand equivalent sources, in one pass and with constant memory.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.lenses.profiles import Field, phasor
from lightloom.problems.values import Complexes, Floats

TERMS_AT_ONCE = 2**16
SPARE_NODES = 8  # Beyond one for each radian of phase. The error is then under 1e-3 of the peak.


class Sources(NamedTuple):
    """Point sources on a grid, each with its field times its area."""

    x_um: Floats  # (column,)
    y_um: Floats  # (row, 1)
    strengths: Field


@dataclass(frozen=True)
class Kernel(ABC):
    """What a source gives at some points. Their coordinates are along the first axis."""

    wavelength_um: float  # In the medium

    @abstractmethod
    def path_um(self, points: Floats, x_um: Floats, y_um: Floats) -> Floats: ...

    @abstractmethod
    def __call__(self, points: Floats, x_um: Floats, y_um: Floats) -> Field: ...

    def field(self, sources: Sources, points: Floats) -> Complexes:
        """Sum the sources at points of shape (coordinate, ...)."""
        flat, strengths = points.reshape(len(points), -1, 1, 1), sources.strengths.ravel()
        step, parts = max(TERMS_AT_ONCE // len(strengths), 1), []
        for start in range(0, flat.shape[1], step):
            stop_if_cancelled()
            terms = self(flat[:, start : start + step], sources.x_um, sources.y_um)
            parts.append(terms.reshape(len(terms), -1) @ strengths)
        return np.concatenate(parts).reshape(points.shape[1:]).astype(complex)

    def equivalent(self, bands: Iterable[Sources], half_side_um: float, box: Floats) -> Sources:
        """Return few sources that have the bands' field in a box, (coordinate, low and high)."""
        centre, count = box.mean(1), self._node_count(half_side_um, box)
        moments = np.zeros((count, count), complex)
        for x_um, y_um, strengths in bands:
            along_x, along_y = (
                chebvander(each.ravel() / half_side_um, count - 1).astype(np.complex64)
                for each in (x_um, y_um)
            )
            moments += along_y.T @ ((strengths * self(centre, x_um, y_um)) @ along_x)
        nodes = chebpts1(count)
        to_nodes = np.linalg.inv(chebvander(nodes, count - 1))
        x_um, y_um = half_side_um * nodes, half_side_um * nodes[:, None]
        strengths = to_nodes.T @ moments @ to_nodes / self(centre, x_um, y_um)
        return Sources(x_um, y_um, strengths.astype(np.complex64))

    def _node_count(self, half_side_um: float, box: Floats) -> int:
        """With x = cos τ, the polynomial of degree n is cos nτ. So n is the phase's rate in τ."""
        places_um = half_side_um * np.cos(np.linspace(0, math.pi, 65))
        corners = np.array(list(itertools.product(*box))).T[..., None, None]
        paths_um = [
            self.path_um(each, places_um, places_um[:, None]) for each in (corners, box.mean(1))
        ]
        radians = 2 * math.pi * (paths_um[0] - paths_um[1]) / self.wavelength_um
        rate = max(float(np.abs(np.diff(radians, axis=x)).max()) for x in (1, 2)) * 64 / math.pi
        return math.ceil(rate + 2 * math.cbrt(rate)) + SPARE_NODES


class RayleighSommerfeld(Kernel):
    """The first Rayleigh-Sommerfeld kernel, z (1 / r − ik) exp(ikr) / (2π r²), at x, y and z."""

    def path_um(self, points: Floats, x_um: Floats, y_um: Floats) -> Floats:
        x, y, z = points
        return np.asarray(np.sqrt((x - x_um) ** 2 + ((y - y_um) ** 2 + z**2)))

    def __call__(self, points: Floats, x_um: Floats, y_um: Floats) -> Field:
        distance_um = self.path_um(points, x_um, y_um)
        inverse = 1 / distance_um.astype(np.float32)
        size = np.float32(points[2] / (2 * math.pi)) * inverse * inverse
        factor = np.empty(size.shape, np.complex64)
        factor.real, factor.imag = (
            size * inverse,
            size * np.float32(-2 * math.pi / self.wavelength_um),
        )
        return factor * phasor(distance_um / self.wavelength_um)

    def _node_count(self, half_side_um: float, box: Floats) -> int:
        # The kernel has branch points at x = ±iz, which are close to a lens of high aperture.
        return super()._node_count(half_side_um, box) + math.ceil(
            7 * half_side_um / float(box[2, 0])
        )


class Fraunhofer(Kernel):
    """The far field at direction sines along x and y. Its square integrates to the power."""

    def path_um(self, points: Floats, x_um: Floats, y_um: Floats) -> Floats:
        return np.asarray(-points[0] * x_um - points[1] * y_um)

    def __call__(self, points: Floats, x_um: Floats, y_um: Floats) -> Field:
        field = phasor(self.path_um(points, x_um, y_um) / self.wavelength_um)
        return field / np.float32(self.wavelength_um)
