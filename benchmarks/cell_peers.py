"""Three Fourier modal solvers, set up for a square cell at normal incidence with E along x.

Each gets the single precision that makes it quickest, and a smoothed raster.
"""

import math
from collections.abc import Callable

import fmmax
import jax
import jax.numpy as jnp
import meent
import numpy as np
import torch
import torcwa

from lightloom.periodic.geometry import Pattern, resolver
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import Complexes, Floats

PIXELS, SUBPIXELS = 200, 4

Reflectance = Callable[[float], float]  # Of all orders, at a wavelength in nm


class Rasters:
    """A structure's layers as pixels, from the superstrate to the substrate."""

    def __init__(self, setup: PeriodicSetup) -> None:
        geometry, self._media = resolver(setup)({}), setup.media
        self.period_nm = geometry.cell_nm[0][0]
        self.thickness_nm = [0.0, *(slab.thickness_nm for slab in geometry.slabs), 0.0]
        above, below = (Pattern(self._media.index(x)) for x in (setup.superstrate, setup.substrate))
        patterns = (above, *(slab.pattern for slab in geometry.slabs), below)
        self._shares = [self._shares_of(pattern) for pattern in patterns]

    def _shares_of(self, pattern: Pattern) -> Floats:
        """Return each medium's share of each pixel: (x, y, medium). A film is one pixel."""
        pixels = PIXELS if pattern.inclusions else 1
        x_nm = self.period_nm * ((np.arange(pixels * SUBPIXELS) + 0.5) / pixels / SUBPIXELS - 0.5)
        media = np.full((len(x_nm),) * 2, pattern.background)
        for shape in pattern.inclusions:
            media[shape.contains(x_nm[:, None], x_nm)] = shape.medium
        shares = np.eye(len(self._media))[media]
        return shares.reshape(pixels, SUBPIXELS, pixels, SUBPIXELS, -1).mean((1, 3))

    def eps(self, wavelength_nm: float) -> list[Complexes]:
        eps = np.concatenate([permittivity(x, np.array([wavelength_nm])) for x in self._media])
        return [(shares @ eps).astype(np.complex64) for shares in self._shares]


def with_fmmax(rasters: Rasters, terms: int, wavelength_nm: float) -> Reflectance:
    """It is compiled, and its vector field is found once, at this wavelength, for all."""
    lattice = fmmax.LatticeVectors(u=fmmax.X, v=fmmax.Y)
    expansion = fmmax.generate_expansion(lattice, terms, fmmax.Truncation.CIRCULAR)
    scheme = fmmax.vector.VECTOR_FIELD_SCHEMES[fmmax.Formulation.JONES_DIRECT_FOURIER.value]
    tangents = [
        scheme(jnp.array(eps), expansion, lattice) if eps.size > 1 else None
        for eps in rasters.eps(wavelength_nm)
    ]

    @jax.jit
    def reflectance(wavelength: float, layers: list[Complexes]) -> jax.Array:
        modes = [
            fmmax.eigensolve_isotropic_media(
                wavelength, jnp.zeros(2), lattice, eps, expansion, lambda *_, own=own: own
            )
            for eps, own in zip(layers, tangents, strict=True)
        ]
        thicknesses = [jnp.array(nm / rasters.period_nm) for nm in rasters.thickness_nm]
        # Its amplitudes are those of H, so the second block has E along x.
        incident = jnp.zeros((2 * expansion.num_terms, 1), complex).at[expansion.num_terms].set(1)
        reflected = fmmax.stack_s_matrix(modes, thicknesses).s21 @ incident
        down, up = fmmax.amplitude_poynting_flux(incident, reflected, modes[0])
        return -up.sum() / down.sum()

    return lambda nm: float(reflectance(nm / rasters.period_nm, rasters.eps(nm)))


def with_torcwa(rasters: Rasters, terms: int, _: float) -> Reflectance:
    reach = round(math.sqrt(terms) - 1) // 2
    orders = [[m, n] for m in (-1, 0, 1) for n in (-1, 0, 1)]

    def reflectance(wavelength_nm: float) -> float:
        above, *layers, below = rasters.eps(wavelength_nm)
        cell = torcwa.rcwa(
            1 / wavelength_nm, [reach, reach], [rasters.period_nm] * 2, device=torch.device("cpu")
        )
        cell.add_input_layer(above.item())
        cell.add_output_layer(below.item())
        cell.set_incident_angle(0, 0)
        for eps, thickness_nm in zip(layers, rasters.thickness_nm[1:-1], strict=True):
            cell.add_layer(thickness_nm, torch.from_numpy(eps) if eps.size > 1 else eps.item())
        cell.solve_global_smatrix()
        waves = (cell.S_parameters(orders, port="reflection", polarization=x) for x in ("xx", "yx"))
        return float(sum(each.abs().square().sum() for each in waves))

    return reflectance


def with_meent(rasters: Rasters, terms: int, _: float) -> Reflectance:
    def reflectance(wavelength_nm: float) -> float:
        above, *layers, below = (np.sqrt(eps).conj() for eps in rasters.eps(wavelength_nm))
        thickness_nm = rasters.thickness_nm[1:-1]
        if below.imag.any():  # meent is wrong for a lossy substrate, so a thick film stands in.
            layers, thickness_nm, below = [*layers, below], [*thickness_nm, 300], above
        result = meent.call_mee(
            backend=0,
            pol=1,
            n_top=above.real.item(),
            n_bot=below.real.item(),
            fto=[round(math.sqrt(terms) - 1) // 2] * 2,
            wavelength=wavelength_nm,
            period=[rasters.period_nm] * 2,
            ucell=np.array([np.broadcast_to(each.T, (PIXELS, PIXELS)) for each in layers]),
            thickness=thickness_nm,
            type_complex=np.complex64,
            enhanced_dfs=False,
        ).conv_solve()
        return float(result.de_ri.sum())

    return reflectance
