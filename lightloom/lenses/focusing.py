"""Find where the light that leaves a lens is brightest, and measure the spot there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss

from lightloom.lenses.profiles import Field, Wavefront, phasor
from lightloom.lenses.propagation import Fraunhofer, Kernel, RayleighSommerfeld, Sources
from lightloom.lenses.sites import Band, Sites
from lightloom.problems.values import Floats

AIRY_FWHM = 1.029  # In wavelengths, over the range of the rays' sines
EFFICIENCY_RADIUS = 3  # In FWHM
WIDENINGS = 3  # So often is the view doubled for a spot that is too wide for it.
RINGS_PER_ZONE = 48

Intensity = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Spot:
    """Lengths are in µm in a focal plane, and direction sines for a beam."""

    intensity: Intensity
    view: Floats  # (x and y, low and high): where `intensity` holds
    centre: Floats
    peak: float
    fwhm: float
    airy_fwhm: float

    def power(self) -> float:
        """Return that within three FWHM, by Gauss's rule in the radius."""
        radius = min(EFFICIENCY_RADIUS * self.fwhm, np.abs(self.view.T - self.centre).min())
        fringes = math.ceil(radius / self.airy_fwhm)
        nodes, weights = leggauss(8 + 3 * fringes)
        radii, count = radius * (nodes + 1) / 2, 16 + 4 * fringes
        places = radii[:, None] * np.exp(2j * math.pi * np.arange(count) / count)
        means = self.intensity(self.centre[0] + places.real, self.centre[1] + places.imag).mean(1)
        return float(math.pi * radius * (means * radii) @ weights)


@dataclass(frozen=True)
class Pupil:
    """The field just behind a lens, at one wavelength in the medium there."""

    sites: Sites
    wavefront: Wavefront
    wavelength_um: float
    field: Callable[[Band], Field]  # 0 outside the aperture

    def brightest_um(self, wavelength_um: float, expected_um: tuple[float, float]) -> float:
        """Return the true focus of this field at any wavelength, near a range of distances."""
        low_um, high_um = 0.6 * min(expected_um), 1.5 * max(expected_um)
        count = math.ceil(8 * (high_um - low_um) / self.depth_um(min(expected_um))) + 48
        while True:
            z_um = np.geomspace(low_um, high_um, count)
            best = int(self.on_axis(z_um, wavelength_um).argmax())
            if best or low_um < wavelength_um:
                break
            low_um, high_um = low_um / 2, z_um[1]  # A lens of few zones focuses far short.
        for _ in range(2):
            z_um = np.linspace(z_um[max(best - 1, 0)], z_um[min(best + 1, len(z_um) - 1)], 17)
            best = int(self.on_axis(z_um, wavelength_um).argmax())
        return float(z_um[best])

    def on_axis(self, z_um: Floats, wavelength_um: float) -> Floats:
        """Return the intensity along the axis, with any vortex unwound."""
        points = np.stack([0 * z_um, 0 * z_um, z_um])
        return np.abs(RayleighSommerfeld(wavelength_um).field(self._rings, points)) ** 2

    def depth_um(self, z_um: float) -> float:
        """Return the distance from a perfect focus to the first dark point on the axis."""
        near, far = (z_um / math.hypot(z_um, each) for each in self.wavefront.radii_um)
        return self.wavelength_um / max(near - far, 1e-15)

    def intensity_in(self, box: Floats) -> Callable[..., Floats]:
        """Return the intensity in a box of x, y and z, or of two direction sines."""
        kernel: Kernel = (RayleighSommerfeld if len(box) == 3 else Fraunhofer)(self.wavelength_um)
        half_side_um = self.sites.radius_um + self.sites.pitch_um
        sources = kernel.equivalent(self._sources(), half_side_um, box)

        def intensity(*coordinates: Floats) -> Floats:
            points = np.stack(np.broadcast_arrays(*coordinates))
            travels = len(box) == 3 or np.hypot(*points) < 1
            return np.asarray(np.abs(kernel.field(sources, points)) ** 2 * travels)

        return intensity

    def spot(self, centre: tuple[float, float], z_um: float | None) -> Spot:
        """Measure the spot near a place in the plane at z or, with none, near a direction."""
        airy_fwhm, is_ring = self._airy_fwhm(z_um), bool(self.wavefront.profile.charge)
        reach = 4 * airy_fwhm * (1 + 1.2 * abs(self.wavefront.profile.charge))
        for _ in range(WIDENINGS + 1):
            view = np.array(centre)[:, None] + [-reach, reach]
            intensity = self._in_plane(view, z_um)
            brightest, peak = _brightest(intensity, np.array(centre), reach / 3)
            middle = np.array(centre) if is_ring else brightest
            spot = Spot(intensity, view, middle, peak, _fwhm(intensity, view, middle), airy_fwhm)
            if EFFICIENCY_RADIUS * spot.fwhm + np.abs(middle - centre).max() <= reach:
                break
            reach *= 2
        return spot

    def _in_plane(self, view: Floats, z_um: float | None) -> Intensity:
        if z_um is None:
            return self.intensity_in(view)
        intensity = self.intensity_in(np.vstack([view, [z_um, z_um]]))
        return lambda x_um, y_um: intensity(x_um, y_um, z_um)

    def _airy_fwhm(self, z_um: float | None) -> float:
        """Off the axis, the lens looks narrower and the spot is longer."""
        sine_range = diameter_um = 2 * self.sites.radius_um
        if z_um is not None:
            edges_um = (
                math.hypot(*self.wavefront.profile.offset_um) + np.array([-0.5, 0.5]) * diameter_um
            )
            sine_range = np.ptp(edges_um / np.hypot(edges_um, z_um))
        return AIRY_FWHM * self.wavelength_um / sine_range

    def _sources(self) -> Iterator[Sources]:
        for band in self.sites.bands():
            yield Sources(band.x_um, band.y_um, self.field(band) * np.float32(self.sites.area_um2))

    @cached_property
    def _rings(self) -> Sources:
        """On the axis only a site's radius counts, so each is shared between two thin rings."""
        inner_um, outer_um = self.wavefront.radii_um
        zones = (outer_um - inner_um) * self.wavefront.steepest_sine / self.wavelength_um
        count = math.ceil(RINGS_PER_ZONE * max(zones, 8))
        radii_um, step_um = np.linspace(inner_um, outer_um, count, retstep=True)
        sums = np.zeros(count, complex)
        for x_um, y_um, strengths in self._sources():
            unwound = (strengths * phasor(-self.wavefront.vortex_turns(x_um, y_um))).ravel()
            places = (np.sqrt(self.wavefront.off_axis_um2(x_um, y_um)).ravel() - inner_um) / step_um
            inner = places.astype(np.intp).clip(0, count - 2)
            outer = (places - inner) * unwound
            for ring, part in ((inner, unwound - outer), (inner + 1, outer)):
                sums += np.bincount(ring, part.real, count) + 1j * np.bincount(
                    ring, part.imag, count
                )
        return Sources(radii_um, np.zeros((1, 1)), sums.astype(np.complex64)[None])


def _brightest(intensity: Intensity, place: Floats, reach: float) -> tuple[Floats, float]:
    """Return the place and the height of the peak, from finer and finer grids."""
    for count in (25, 9, 9, 9):
        steps = np.linspace(-reach, reach, count)
        values = intensity(place[0] + steps, place[1] + steps[:, None])
        row, column = np.unravel_index(values.argmax(), values.shape)
        place, reach = place + steps[[column, row]], steps[1] - steps[0]
    return place, float(values.max())


def _fwhm(intensity: Intensity, view: Floats, centre: Floats) -> float:
    """Return the mean, along x and y, of the width between the outermost points at half height."""
    x, y = np.linspace(view[:, 0], view[:, 1], 257).T
    widths = []
    for places, cut in ((x, intensity(x, centre[1])), (y, intensity(centre[0], y))):
        excess = np.pad(cut - cut.max() / 2, 1, constant_values=-np.inf)
        first, last = np.flatnonzero(excess >= 0)[[0, -1]]
        beyond = sum(
            excess[inner] / max(excess[inner] - excess[outer], 1e-300)
            for inner, outer in ((first, first - 1), (last, last + 1))
        )
        widths.append((last - first + beyond) * (places[1] - places[0]))
    return float(np.mean(widths))
