"""The sites of a cell's lattice that lie in an aperture. One is at the origin."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.lenses.contract.jobs import Profile
from lightloom.periodic.geometry import Geometry
from lightloom.problems.values import Flags, Floats, Indices

BAND_SITES = 2**17
COARSE_WAVELENGTHS = 4  # With a longer pitch, nearly every order can travel.
ROUND_OFF = 1 + 1e-12  # A site on the very edge is inside.


class Band(NamedTuple):
    """Some rows of the lattice whose sites lie at the same x."""

    rows: slice
    x_um: Floats  # (column,)
    y_um: Floats  # (row, 1)
    is_inside: Flags


@dataclass(frozen=True)
class Sites:
    """Rows along x. On a hexagonal lattice, every other one is shifted."""

    pitch_um: float
    row_um: float
    shift_um: float
    radius_um: float
    is_round: bool

    @classmethod
    def of(cls, geometry: Geometry, profile: Profile) -> Self:
        (pitch_nm, _), (shift_nm, row_nm) = geometry.cell_nm
        radius_um, is_round = profile.diameter_um / 2, profile.aperture == "round"
        return cls(pitch_nm / 1000, row_nm / 1000, shift_nm / 1000, radius_um, is_round)

    @property
    def area_um2(self) -> float:
        """Of one cell."""
        return self.pitch_um * self.row_um

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of a grid that holds them all."""
        reach_um = self.radius_um * ROUND_OFF
        rows, columns = reach_um / self.row_um, (reach_um + self.shift_um) / self.pitch_um
        return 2 * int(rows) + 1, 2 * int(columns) + 1

    def places_um(self, rows: Indices, columns: Indices) -> tuple[Floats, Floats]:
        """Return the x and y of entries of that grid."""
        row, column = rows - self.shape[0] // 2, columns - self.shape[1] // 2
        return column * self.pitch_um + row % 2 * self.shift_um, np.asarray(row * self.row_um)

    def contains(self, x_um: Floats, y_um: Floats) -> Flags:
        reach_um = self.radius_um * ROUND_OFF
        if self.is_round:
            return x_um**2 + y_um**2 <= reach_um**2
        return (np.abs(x_um) <= reach_um) & (np.abs(y_um) <= reach_um)

    def bands(self) -> Iterator[Band]:
        """Go through the grid in parts that are small enough for the processor's cache."""
        (rows, columns), stride = self.shape, 2 if self.shift_um else 1
        step = stride * max(BAND_SITES // columns, 8)
        for start in range(0, rows, step):
            for first in range(start, min(start + stride, rows)):
                stop_if_cancelled()
                own = slice(first, start + step, stride)
                x_um, _ = self.places_um(np.array(first), np.arange(columns))
                _, y_um = self.places_um(np.arange(rows)[own, None], np.array(0))
                yield Band(own, x_um, y_um, self.contains(x_um, y_um))

    def sample_um(self, count: int) -> tuple[Floats, Floats]:
        """Return the x and y of all sites or, if there are many, of about `count` at random."""
        total = self.shape[0] * self.shape[1]
        chosen = np.random.default_rng(0).choice(total, min(count, total), replace=False)
        x_um, y_um = self.places_um(*np.divmod(chosen, self.shape[1]))
        is_inside = self.contains(x_um, y_um)
        return x_um[is_inside], y_um[is_inside]

    def _orders_per_um(self, reach_per_um: float) -> list[tuple[float, float]]:
        """Return the reciprocal vectors over 2π that are shorter than a reach, except 0."""
        most_m = int(reach_per_um * self.pitch_um)
        most_n = int(reach_per_um * np.hypot(self.shift_um, self.row_um))
        vectors = (
            (m / self.pitch_um, (n - m * self.shift_um / self.pitch_um) / self.row_um)
            for m in range(-most_m, most_m + 1)
            for n in range(-most_n, most_n + 1)
        )
        return [each for each in vectors if 0 < np.hypot(*each) < reach_per_um]

    def wanted_share(self, sine_x: Floats, sine_y: Floats, wavelength_um: float) -> Floats:
        """Return the share of the power that a staircase of phases sends the way that it slopes.

        The lattice's other orders take the rest. They share it as the far field of one uniformly
        lit cell does, but only those that can travel: a fine enough lattice loses nothing.
        """
        x_per_um, y_per_um = sine_x / wavelength_um, sine_y / wavelength_um

        def strength(x: Floats, y: Floats) -> Floats:
            return (np.sinc(x * self.pitch_um) * np.sinc(y * self.row_um)) ** 2

        reach_per_um = 1 / wavelength_um + np.sqrt((x_per_um**2 + y_per_um**2).max())
        if min(self.pitch_um, self.row_um) > COARSE_WAVELENGTHS * wavelength_um:
            return strength(x_per_um, y_per_um)  # The strengths of all orders sum to 1.
        if not (orders := self._orders_per_um(reach_per_um)):
            return np.ones(1)
        wanted = total = strength(x_per_um, y_per_um)
        for order_x, order_y in orders:
            x, y = x_per_um + order_x, y_per_um + order_y
            total = total + strength(x, y) * (x**2 + y**2 < wavelength_um**-2)
        return np.asarray(wanted / total)
