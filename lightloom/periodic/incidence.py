"""The light and the optical constants as numbers, for some designs at some points of an axis."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from lightloom.periodic.geometry import Size, Vector
from lightloom.periodic.sections import FieldScales
from lightloom.problems.expressions import evaluate
from lightloom.problems.light import Light
from lightloom.problems.materials import Material, Medium, VariableMaterial
from lightloom.problems.permittivity import Shift, permittivity
from lightloom.problems.units import AxisUnit, to_wavelength_nm
from lightloom.problems.values import Complexes, Floats, Indices

MAX_ANGLE_DEG = 89.9999  # Grazing light is taken at this angle.
SOURCE = -1  # The row of `eps` for the medium that the light comes from, with no loss.
ORDER_ZERO = np.zeros((1, 2), dtype=np.intp)


@dataclass(frozen=True)
class Incidence:
    """Arrays that broadcast to (..., points)."""

    k_per_nm: Floats
    eps: Complexes  # (media + 1, ..., points)
    sine: Floats  # n sin θ
    azimuth: Floats  # (2, ...): cos φ and sin φ

    def directions(self, cell_nm: tuple[Vector, Vector], orders: Indices) -> Floats:
        """Return each order's in-plane wavevector over k: (order, 2, ..., points).

        Its components lie along and across the plane of incidence.
        """
        (width_nm, _), (shear_nm, height_nm) = cell_nm
        m, n = orders.T.reshape(2, -1, *[1] * self.k_per_nm.ndim)
        x = 2 * math.pi * m / width_nm / self.k_per_nm
        y = 2 * math.pi * (n - m * shear_nm / width_nm) / height_nm / self.k_per_nm
        cos, sin = self.azimuth
        return np.stack(np.broadcast_arrays(self.sine + x * cos + y * sin, y * cos - x * sin), 1)

    def orders(self, cell_nm: tuple[Vector, Vector], *, is_grating: bool) -> Indices:
        """Return the orders that can travel or be guided in any medium, with (0, 0) first.

        The nearest ones are always among them, because a surface plasmon is slower than any light.
        """
        index = math.sqrt(max(self.eps.real.max(), 1))
        reach = (index + np.abs(self.sine).max()) * self.k_per_nm.max() / (2 * math.pi)
        m, n = (int(reach * np.max(np.hypot(*vector))) + 1 for vector in cell_nm)
        pairs = itertools.product(range(-m, m + 1), (0,) if is_grating else range(-n, n + 1))
        orders = np.array(sorted(pairs, key=lambda pair: abs(pair[0]) + abs(pair[1])))
        squares = (self.directions(cell_nm, orders) ** 2).sum(1).reshape(len(orders), -1)
        return np.asarray(orders[(squares.min(1) <= index**2) | (np.abs(orders).sum(1) <= 1)])

    def scales(self) -> FieldScales:
        """Return the lengths that a mesh has to resolve."""
        eps = self.eps[:SOURCE]
        axes = tuple(range(1, eps.ndim))
        return FieldScales(
            tuple((self.k_per_nm * np.sqrt(eps.real.clip(min=1))).max(axes).tolist()),
            tuple((1 / (self.k_per_nm * np.sqrt(np.abs(eps))).max(axes)).tolist()),
            tuple(bool((each.real < 0).any()) for each in eps),
        )


@dataclass(frozen=True)
class Illumination:
    """A light, and the media that it meets."""

    light: Light
    axis_unit: AxisUnit
    media: Sequence[Medium]
    source: int  # The row of the medium that it comes from
    shifts: Mapping[Medium, Shift]

    def at(self, values: Mapping[str, Size], axis: Floats) -> Incidence:
        """Map the parameters' values, each (..., 1), and an axis of as many dimensions."""
        one = np.ones([1] * axis.ndim)
        if self.axis_unit == "deg":
            wavelength_nm, angle_deg = one * evaluate(self.light.wavelength_nm or 0, values), axis
        else:
            wavelength_nm = to_wavelength_nm(axis, self.axis_unit)
            angle_deg = one * evaluate(self.light.angle_deg, values)
        eps = self._permittivities(values, wavelength_nm)
        index = np.sqrt(eps[self.source]).real
        phi = np.radians(one * evaluate(self.light.phi_deg, values))
        return Incidence(
            k_per_nm=2 * math.pi / wavelength_nm,
            eps=np.stack(np.broadcast_arrays(*eps, index**2)),
            sine=index * np.sin(np.radians(angle_deg.clip(-MAX_ANGLE_DEG, MAX_ANGLE_DEG))),
            azimuth=np.stack([np.cos(phi), np.sin(phi)]).round(15),  # So that cos 90° is 0.
        )

    def _permittivities(self, values: Mapping[str, Size], wavelength_nm: Floats) -> list[Complexes]:
        eps = [
            (evaluate(medium.n, values) + 1j * evaluate(medium.k, values)) ** 2
            * np.ones_like(wavelength_nm)
            if isinstance(medium, VariableMaterial)
            else self._looked_up(row, wavelength_nm.tobytes()).reshape(wavelength_nm.shape)
            for row, medium in enumerate(self.media)
        ]
        for medium, shift in self.shifts.items():
            eps[self.media.index(medium)] = shift.apply(eps[self.media.index(medium)])
        return eps

    @cached_property
    def _looked_up(self) -> Callable[[int, bytes], Complexes]:
        """A search asks for the same wavelengths again and again."""

        def look_up(row: int, wavelength_nm: bytes) -> Complexes:
            return permittivity(cast(Material, self.media[row]), np.frombuffer(wavelength_nm))

        return lru_cache(4 * len(self.media))(look_up)


def normal_index(eps: Complexes, sine_squared: Floats) -> Complexes:
    """Return k_z / k of a wave that leaves: it travels or decays away from the stack."""
    root = np.sqrt(eps - sine_squared + 1e-30)  # Never 0, and never below the branch cut.
    return np.asarray(root.real + 1j * np.abs(root.imag))
