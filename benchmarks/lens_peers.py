"""The usual script for a lens: a Fourier modal sweep, a lookup, an FFT and a GDS writer."""

from collections.abc import Callable
from pathlib import Path

import fmmax
import gdstk
import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft

from lightloom.problems.values import Complexes, Floats

WAVELENGTH_UM, PITCH_UM, HEIGHT_UM, PILLAR_INDEX, GLASS_INDEX = 0.532, 0.25, 0.6, 2.4, 1.46
PIXELS = 128


def fmmax_library(terms: int) -> Callable[[Floats], Complexes]:
    """Return the map from diameters in µm to amplitudes. Its first call compiles it."""
    lattice = fmmax.LatticeVectors(u=PITCH_UM * fmmax.X, v=PITCH_UM * fmmax.Y)
    expansion = fmmax.generate_expansion(lattice, terms, fmmax.Truncation.CIRCULAR)
    places_um = PITCH_UM * ((np.arange(PIXELS) + 0.5) / PIXELS - 0.5)
    radii_um = np.hypot(places_um, places_um[:, None])

    @jax.jit
    def amplitude(diameter_um: float) -> jax.Array:
        filled = jnp.clip((diameter_um / 2 - radii_um) * PIXELS / PITCH_UM + 0.5, 0, 1)
        layers = (
            jnp.full((1, 1), GLASS_INDEX**2),
            1 + (PILLAR_INDEX**2 - 1) * filled,
            jnp.ones((1, 1)),
        )
        modes = [
            fmmax.eigensolve_isotropic_media(
                jnp.array(WAVELENGTH_UM), jnp.zeros(2), lattice, eps + 0j, expansion
            )
            for eps in layers
        ]
        matrix = fmmax.stack_s_matrix(modes, [jnp.array(um) for um in (0.0, HEIGHT_UM, 0.0)])
        return matrix.s11[0, 0] * GLASS_INDEX**0.5  # Its amplitudes are those of H.

    return lambda diameters_um: np.array([complex(amplitude(each)) for each in diameters_um])


def scripted_lens(
    diameters_um: Floats, amplitudes: Complexes, diameter_um: float, focal_um: float, mask: Path
) -> float:
    """Lay a lens out, propagate it to its focal plane, write its mask, and return its peak."""
    sizes_um = np.arange(diameters_um[0], diameters_um[-1], 1e-3)
    size, phase = (
        np.interp(sizes_um, diameters_um, each)
        for each in (np.abs(amplitudes), np.unwrap(np.angle(amplitudes)))
    )
    library = size * np.exp(1j * phase)
    best = (library * np.exp(-2j * np.pi * np.arange(360)[:, None] / 360)).real.argmax(1)
    x_um = PITCH_UM * np.arange(-(half := int(diameter_um / 2 / PITCH_UM)), half + 1)
    radii_um = np.hypot(x_um, x_um[:, None])
    chosen = best[np.rint(-360 * np.hypot(radii_um, focal_um) / WAVELENGTH_UM).astype(int) % 360]
    is_inside = radii_um <= diameter_um / 2

    side = scipy.fft.next_fast_len(2 * len(x_um))
    per_um = scipy.fft.fftfreq(side, PITCH_UM)
    axial_per_um = np.sqrt(WAVELENGTH_UM**-2 - per_um**2 - per_um[:, None] ** 2 + 0j)
    spectrum = scipy.fft.fft2(library[chosen] * is_inside, (side, side), workers=-1)
    field = scipy.fft.ifft2(spectrum * np.exp(2j * np.pi * axial_per_um * focal_um), workers=-1)

    cells, top = [], gdstk.Cell("LENS")
    for element in np.unique(chosen[is_inside]):
        cells.append(
            gdstk.Cell(f"E{element}").add(
                gdstk.ellipse((0, 0), sizes_um[element] / 2, tolerance=1e-4)
            )
        )
        rows, columns = np.nonzero(is_inside & (chosen == element))
        places = x_um[columns] + 1j * x_um[rows]
        top.add(reference := gdstk.Reference(cells[-1], places[0]))
        reference.repetition = gdstk.Repetition(offsets=(places[1:] - places[0]).tolist())
    gdstk.Library().add(top, *cells).write_gds(mask)
    return float(np.abs(field).max() ** 2)
