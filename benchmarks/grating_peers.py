"""Two Fourier modal solvers, set up for one ridge on a clear substrate, in TM under air."""

from collections.abc import Callable
from typing import NamedTuple

import fmmax
import jax
import jax.numpy as jnp
import meent
import numpy as np

from lightloom.problems.materials import Material
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import Floats

Reflectance = Callable[[Floats], Floats]  # Of all orders, at wavelengths in nm


class Ridge(NamedTuple):
    material: Material
    period_nm: float
    twentieths: int  # Its width, so that a raster holds it exactly
    thickness_nm: float
    substrate_index: float
    angle_deg: float
    phi_deg: float = 0.0


def with_meent(ridge: Ridge, harmonics: int) -> Reflectance:
    """NumPy is its quicker backend at these sizes, and `fourier_type` 1 is exact for a raster."""

    def reflectance(wavelength_nm: float, index: complex) -> float:
        raster = np.where(np.arange(20) < ridge.twentieths, index.conjugate(), 1)[None, None]
        result = meent.call_mee(
            backend=0,
            pol=1,
            n_top=1,
            n_bot=ridge.substrate_index,
            theta=np.radians(ridge.angle_deg),
            phi=np.radians(ridge.phi_deg) if ridge.phi_deg else None,
            fto=[harmonics // 2],
            wavelength=wavelength_nm,
            period=[ridge.period_nm],
            ucell=raster,
            thickness=[ridge.thickness_nm],
            fourier_type=1,
        ).conv_solve()
        return float(result.de_ri.sum())

    def spectrum(wavelength_nm: Floats) -> Floats:
        indices = np.sqrt(permittivity(ridge.material, wavelength_nm))
        return np.array(list(map(reflectance, wavelength_nm.tolist(), indices.tolist())))

    return spectrum


def with_fmmax(ridge: Ridge, harmonics: int) -> Reflectance:
    """It is compiled in single precision, and is told that the walls run along y."""
    orders = sorted(range(-(harmonics // 2), harmonics // 2 + 1), key=abs)
    expansion = fmmax.Expansion(np.array([(m, 0) for m in orders]))
    lattice = fmmax.LatticeVectors(u=fmmax.X, v=fmmax.Y)  # Lengths are in periods.
    pixels = max(harmonics // 3, 10)  # In each twentieth
    inside = (np.arange(20 * pixels) < pixels * ridge.twentieths)[:, None]
    theta, phi = np.radians([ridge.angle_deg, ridge.phi_deg])
    incident = np.zeros((2, len(orders)), dtype=complex)
    incident[:, 0] = -np.sin(phi), np.cos(phi)  # Amplitudes are of H.

    @jax.jit
    def solve(wavelength: jax.Array, raster: jax.Array) -> jax.Array:
        along = 2 * np.pi / wavelength * np.sin(theta) * np.array([np.cos(phi), np.sin(phi)])
        rasters = (1, raster, ridge.substrate_index**2)
        layers = [
            fmmax.eigensolve_isotropic_media(
                wavelength,
                along,
                lattice,
                jnp.atleast_2d(each) + 0j,
                expansion,
                formulation=lambda own, *_: (jnp.zeros_like(own), jnp.ones_like(own)),
            )
            for each in rasters
        ]
        thicknesses = [jnp.asarray(x) for x in (0.0, ridge.thickness_nm / ridge.period_nm, 0.0)]
        forward = jnp.asarray(incident.reshape(-1, 1))
        backward = fmmax.stack_s_matrix(layers, thicknesses).s21 @ forward
        coming, going = fmmax.amplitude_poynting_flux(forward, backward, layers[0])
        return -going.sum() / coming.sum()

    def spectrum(wavelength_nm: Floats) -> Floats:
        rasters = np.where(inside, permittivity(ridge.material, wavelength_nm)[:, None, None], 1)
        pairs = zip((wavelength_nm / ridge.period_nm).tolist(), rasters, strict=True)
        return np.array([float(solve(*pair)) for pair in pairs])

    return spectrum
