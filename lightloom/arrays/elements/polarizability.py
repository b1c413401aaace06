"""The polarizability of any kind of element."""

from torch import Tensor

from lightloom.arrays.elements.crosses import shipped_crosses
from lightloom.arrays.elements.library import spline_of
from lightloom.arrays.elements.spheres import sphere_polarizability_um3
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.elements import Crosses, Library, Spheres


def polarizability_um3(setup: ArraySetup, sizes: Tensor) -> Tensor:
    """Map sizes (layouts, C, N, M) to (layouts, components, N, M) or to (layouts, 6, 6, N, M).

    The first is a diagonal. The dipoles (p / eps0, Z0 m) are this times the local (E, Z0 H).
    """
    if isinstance(setup.elements, Spheres):
        wavelength_um, order = setup.wavelength_um, setup.multipole_order
        return sphere_polarizability_um3(setup.elements, wavelength_um, sizes[:, 0], order)
    return spline_of(library_of(setup.elements))(sizes.movedim(1, -1)).movedim((1, 2), (-2, -1))


def library_of(elements: Crosses | Library) -> Library:
    return shipped_crosses() if isinstance(elements, Crosses) else elements
