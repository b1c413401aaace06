"""The elements of an array: what maps an element's sizes to its polarizability."""

import math
from itertools import pairwise, product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lightloom.problems.materials import Material
from lightloom.problems.values import Floats, LengthUm, Value

PERFECT_CONDUCTOR = "pec"
MAX_ELEMENT_PARAMETERS, MAX_LIBRARY_ELEMENTS = 4, 4096
# As in `em_xy`, the electric dipole along x from the magnetic field along y.
ENTRY_PLACES = {
    f"{'em'[row // 3]}{'em'[column // 3]}_{'xyz'[row % 3]}{'xyz'[column % 3]}": (row, column)
    for row, column in product(range(6), repeat=2)
}

# The first three are of the first size alone. The others are of the first two, along x and y.
SizeMeaning = Literal["radius", "diameter", "side", "semi-axes", "sides"]


def size_names(count: int) -> list[str]:
    return ["size"] if count == 1 else [f"size{index + 1}" for index in range(count)]


class Spheres(Value):
    """Spheres of one material, or of `pec`. An element's size is its radius."""

    kind: Literal["spheres"] = "spheres"
    material: Material


class Crosses(Value):
    """Flat aluminium crosses with arms along x and y. An element's size is its half-length."""

    kind: Literal["crosses"] = "crosses"
    material: Literal["main/Al/Rakic"] = "main/Al/Rakic"
    arm_width_um: float = Field(0.3, ge=0.3, le=0.3)
    thickness_um: float = Field(0.05, ge=0.05, le=0.05)


class Entry(Value):
    """One entry of the 6 × 6 polarizability over a library's grid, its last size fastest."""

    name: str = Field(pattern=r"^[em]{2}_[xyz]{2}$")
    real_um3: tuple[float, ...]
    imag_um3: tuple[float, ...]


class Library(Value):
    """Polarizabilities on a grid of sizes: (p / ε0, Z0 m) = α (E, Z0 H), in exp(−iωt)."""

    kind: Literal["library"] = "library"
    wavelength_um: LengthUm
    sizes: tuple[tuple[float, ...], ...] = Field(min_length=1, max_length=MAX_ELEMENT_PARAMETERS)
    entries: tuple[Entry, ...] = Field(min_length=1, max_length=36, description="Others are 0.")
    size_means: SizeMeaning | None = Field(
        None, description="For masks and overlaps: the outline that the sizes give."
    )

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if any(len(axis) < 2 or any(a >= b for a, b in pairwise(axis)) for axis in self.sizes):
            raise ValueError("Give at least two values of each size, in ascending order.")
        if self.sizes[0][0] <= 0 or min(axis[0] for axis in self.sizes) < 0:
            raise ValueError("No size may be negative, and 0 in the first marks an empty site.")
        if (count := math.prod(map(len, self.sizes))) > MAX_LIBRARY_ELEMENTS:
            raise ValueError(f"A library holds at most {MAX_LIBRARY_ELEMENTS:,} elements.")
        if any({len(each.real_um3), len(each.imag_um3)} != {count} for each in self.entries):
            raise ValueError(f"Give each entry {count} values, one for each element.")
        return self

    def half_widths_um(self, sizes: Floats) -> Floats:
        """Map sizes, (C, ...), to how far the outline reaches along x and y: 0 if it is unknown."""
        share = 1 if self.size_means in ("radius", "semi-axes") else 0.5 * bool(self.size_means)
        has_two = self.size_means in ("semi-axes", "sides") and len(sizes) > 1
        return np.asarray(share * sizes[[0, int(has_two)]] * (sizes[0] > 0))


Elements = Annotated[Spheres | Crosses | Library, Field(discriminator="kind")]
