"""A laid-out lens, and the light that leaves it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.contract.results import Focus, Metalens
from lightloom.lenses.focusing import Pupil, Spot
from lightloom.lenses.layout import EMPTY, Chooser, best_chooser
from lightloom.lenses.library import Library
from lightloom.lenses.profiles import Field, Wavefront
from lightloom.lenses.sites import Band, Sites
from lightloom.periodic.geometry import Geometry, resolver
from lightloom.problems.values import Floats, Indices


class Focused(NamedTuple):
    """The lens at one wavelength."""

    figures: Focus
    pupil: Pupil
    spot: Spot


@dataclass(frozen=True)
class Lens:
    """Lists of wavelengths follow the request's `reported_nm`."""

    request: MetalensJob
    library: Library
    sites: Sites
    wavelengths_um: Floats  # In the medium that the light leaves into
    chooser: Chooser

    @classmethod
    def designed(
        cls, request: MetalensJob, library: Library, cell: Geometry, medium_index: Floats
    ) -> "Lens":
        sites, wavelengths_um = Sites.of(cell, request), _in_medium_um(request, medium_index)
        own = library.at_first(count := len(request.designed_nm))
        usable = np.flatnonzero(~own.resonant())
        chooser = best_chooser(
            Wavefront(request), wavelengths_um[:count], own.amplitudes, usable, sites
        )
        return cls(request, library, sites, wavelengths_um, chooser)

    @classmethod
    def of_result(cls, request: MetalensJob, result: Metalens) -> "Lens":
        """Return the lens that a finished job describes. Nothing is solved or searched again."""
        report, recipe = result.library, result.recipe
        values = report.shared | report.sizes
        library = Library(
            np.column_stack(np.broadcast_arrays(*(values[name] for name in report.units))),
            np.array(report.transmittance).T,
            np.array(report.phase_deg).T,
            np.array(report.is_solved),
        )
        wavelengths_um = _in_medium_um(request, np.array(recipe.medium_index))
        chooser = Chooser(
            Wavefront(request),
            wavelengths_um[: len(recipe.weights)],
            library.at_first(len(recipe.weights)).amplitudes,
            np.array(recipe.weights) @ [1, 1j],
            np.flatnonzero(report.counts),
        )
        cell = resolver(recipe.cell)(dict(zip(report.units, library.designs[0], strict=True)))
        return cls(request, library, Sites.of(cell, request), wavelengths_um, chooser)

    @property
    def wavefront(self) -> Wavefront:
        return self.chooser.wavefront

    @cached_property
    def layout(self) -> NDArray[np.int32]:
        return self.chooser.layout(self.sites)

    @cached_property
    def counts(self) -> Indices:
        """How many sites each element of the library has."""
        counts = np.zeros(len(self.library), np.intp)
        for row in self.layout:
            counts += np.bincount(row[row != EMPTY], minlength=len(counts))
        return counts

    def focused(self, column: int) -> Focused:
        """Propagate one of the wavelengths, and beside it a perfect profile."""
        is_designed = column < len(self.request.designed_nm)
        transmittance = float(
            np.average(self.library.transmittance[:, column], weights=self.counts)
        )
        # The zones are fixed, so at another wavelength the sine of each ray scales with it.
        stretch = 1.0 if is_designed else self.wavelengths_um[column] / self.wavelengths_um[0]
        pupil, perfect = self._pupil(column, stretch), self._perfect_pupil(column)
        spot, focus_um = self._spot(pupil, stretch)
        passed = max(transmittance, 1e-300)
        figures = Focus(
            wavelength_nm=self.request.reported_nm[column],
            strehl=spot.peak / self._spot(perfect, 1)[0].peak / passed if is_designed else None,
            efficiency=spot.power() / (self.counts.sum() * self.sites.area_um2),
            transmittance=transmittance,
        )
        if focus_um is not None:
            focal_um = np.array([self.request.focal_um])
            own, best = (each.on_axis(focal_um, each.wavelength_um) for each in (pupil, perfect))
            figures = figures.changed(
                strehl_at_focal=None
                if self.request.phase_map_deg
                else (own / best).item() / passed,
                focus_um=focus_um,
                fwhm_um=spot.fwhm,
                centre_um=tuple(spot.centre.round(9) + 0.0),
            )
        elif spot.peak:
            sine = math.hypot(*spot.centre)
            edges = np.clip([sine - spot.fwhm / 2, sine + spot.fwhm / 2], -1, 1)
            figures = figures.changed(
                deflect_deg=math.degrees(math.asin(min(sine, 1))),
                azimuth_deg=math.degrees(math.atan2(*spot.centre[::-1].round(12) + 0.0)),
                fwhm_deg=math.degrees(np.ptp(np.arcsin(edges))),
            )
        return Focused(figures, pupil, spot)

    def _spot(self, pupil: Pupil, stretch: float) -> tuple[Spot, float | None]:
        if not (focal_um := self.request.focal_um):
            sine_x, sine_y = self.wavefront.beam_sines
            return pupil.spot((sine_x * stretch, sine_y * stretch), None), None
        focus_um = pupil.brightest_um(pupil.wavelength_um, (focal_um, focal_um / stretch))
        return pupil.spot(self.request.offset_um, focus_um), focus_um

    def _pupil(self, column: int, stretch: float) -> Pupil:
        wavelength_um = float(self.wavelengths_um[column])
        # `EMPTY` counts from the end, where it finds the 0.
        amplitudes = np.append(self.library.amplitudes[:, column], 0).astype(np.complex64)

        def field(band: Band) -> Field:
            sine_x, sine_y = self.wavefront.sines(band.x_um, band.y_um)
            share = self.sites.wanted_share(sine_x * stretch, sine_y * stretch, wavelength_um)
            return np.asarray(amplitudes[self.layout[band.rows]] * np.sqrt(share, dtype=np.float32))

        return Pupil(self.sites, self.wavefront, wavelength_um, field)

    def _perfect_pupil(self, column: int) -> Pupil:
        wavelength_um = float(self.wavelengths_um[column])

        def field(band: Band) -> Field:
            return self.wavefront.field(band.x_um, band.y_um, wavelength_um) * band.is_inside

        return Pupil(self.sites, self.wavefront, wavelength_um, field)


def _in_medium_um(request: MetalensJob, medium_index: Floats) -> Floats:
    return np.asarray(np.array(request.reported_nm) / 1000 / medium_index)
