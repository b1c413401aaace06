"""Choose an element for each site.

The field at the focus is the sum of t conj(wanted) over the sites, where t is an element's complex
amplitude. So each site takes the element whose t reaches furthest along the wanted phase. Each
wavelength has a complex weight, which holds its overall phase and how much it counts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.lenses.profiles import Field, Wavefront
from lightloom.lenses.sites import Band, Sites
from lightloom.problems.values import Complexes, Floats, Indices

EMPTY = -1
SAMPLE_SITES = 5000
STARTS_PER_WAVELENGTH, REFINED_STARTS, REFINEMENTS = 24, 2, 10
SCORES_AT_ONCE = 2**19


@dataclass(frozen=True)
class Chooser:
    """The rule that gives any place its element. `elements` are the library's rows that it uses."""

    wavefront: Wavefront
    wavelengths_um: Floats  # Those that it is designed for, in the medium
    amplitudes: Complexes  # (element of the library, wavelength)
    weights: Complexes
    elements: Indices

    def at(self, x_um: Floats, y_um: Floats) -> Indices:
        wanted = _wanted(self.wavefront, self.wavelengths_um, x_um, y_um)
        weighted = self.amplitudes[self.elements] * self.weights
        return self.elements[_best(wanted, weighted)]

    def in_band(self, band: Band) -> tuple[Floats, Floats, Indices]:
        """Return the x, the y and the element of each site."""
        x_um, y_um = (each[band.is_inside] for each in np.broadcast_arrays(band.x_um, band.y_um))
        return x_um, y_um, self.at(x_um, y_um)

    def layout(self, sites: Sites) -> NDArray[np.int32]:
        """Return the element at each entry of the sites' grid, or `EMPTY`."""
        layout = np.full(sites.shape, EMPTY, np.int32)
        for band in sites.bands():
            layout[band.rows][band.is_inside] = self.in_band(band)[2]
        return layout


def best_chooser(
    wavefront: Wavefront,
    wavelengths_um: Floats,
    amplitudes: Complexes,
    usable: Indices,
    sites: Sites,
) -> Chooser:
    """Find the weights that make the product of the wavelengths' focal fields largest.

    A product gives up no wavelength for the others. Its gradient weights each by 1 / its field,
    so choosing elements and weights in turn climbs it.
    """
    wanted = _wanted(wavefront, wavelengths_um, *sites.sample_um(SAMPLE_SITES))
    own = amplitudes[usable]

    def focal_fields(weights: Complexes) -> Complexes:
        stop_if_cancelled()
        return np.asarray((own[_best(wanted, own * weights)] * wanted.conj()).mean(0) + 1e-12)

    def merit(fields: Complexes) -> float:
        return float(np.log(np.abs(fields)).sum())

    count = STARTS_PER_WAVELENGTH * len(wavelengths_um)
    rng = np.random.default_rng(0)
    turns = np.column_stack([rng.permutation(count) / count for _ in wavelengths_um])
    tried = [(weights, focal_fields(weights)) for weights in np.exp(2j * np.pi * turns)]
    for weights, fields in sorted(tried, key=lambda each: -merit(each[1]))[:REFINED_STARTS]:
        for _ in range(REFINEMENTS):
            # Half a step in size, since a whole one swings between the wavelengths.
            weights = np.sqrt(np.abs(weights / fields)) * np.exp(-1j * np.angle(fields))
            tried.append((weights, fields := focal_fields(weights)))
    weights, _ = max(tried, key=lambda each: merit(each[1]))
    elements = usable[np.unique(_best(wanted, own * weights))]
    return Chooser(wavefront, wavelengths_um, amplitudes, weights, elements)


def _wanted(wavefront: Wavefront, wavelengths_um: Floats, x_um: Floats, y_um: Floats) -> Field:
    return np.stack([wavefront.field(x_um, y_um, each) for each in wavelengths_um], -1)


def _best(wanted: Field, weighted: Complexes) -> Indices:
    """Map (site, wavelength) and (element, wavelength) to the largest Σ Re(t conj(wanted))."""
    parts = np.ascontiguousarray(weighted, np.complex64).view(np.float32).T
    chunks = np.array_split(
        wanted.view(np.float32), len(wanted) * len(weighted) // SCORES_AT_ONCE + 1
    )
    return np.concatenate([(each @ parts).argmax(1) for each in chunks])
