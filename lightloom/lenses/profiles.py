"""The phase that a lens should give the light. Fields vary as exp(−iωt).

Wavelengths here are those in the medium that the light leaves into.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from lightloom.lenses.contract.jobs import Profile
from lightloom.problems.values import Floats

Field = NDArray[np.complex64]


def phasor(turns: Floats) -> Field:
    """Return exp(2πi turns). With whole turns removed, single precision is exact to 1e-7."""
    radians = (2 * math.pi * (turns - np.rint(turns))).astype(np.float32)
    field = np.empty(radians.shape, np.complex64)
    field.real, field.imag = np.cos(radians), np.sin(radians)
    return field


class Wavefront:
    """A profile, as a field of amplitude 1 and as rays."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        sine, azimuth = (
            math.sin(math.radians(profile.deflect_deg)),
            math.radians(profile.azimuth_deg),
        )
        self.beam_sines = sine * math.cos(azimuth), sine * math.sin(azimuth)

    def field(self, x_um: Floats, y_um: Floats, wavelength_um: float) -> Field:
        if self.profile.phase_map_deg:
            return phasor(self._mapped_turns(x_um, y_um))
        if focal_um := self.profile.focal_um:  # Every path to the focus has the same phase.
            path_um = focal_um - np.sqrt(self.off_axis_um2(x_um, y_um) + focal_um**2)
        else:
            path_um = self.beam_sines[0] * x_um + self.beam_sines[1] * y_um
        return phasor(path_um / wavelength_um + self.vortex_turns(x_um, y_um))

    def vortex_turns(self, x_um: Floats, y_um: Floats) -> Floats:
        charge = self.profile.charge
        return charge * np.arctan2(y_um, x_um) / (2 * math.pi) if charge else np.zeros(1)

    def off_axis_um2(self, x_um: Floats, y_um: Floats) -> Floats:
        """Return the squared distance from the axis, which runs along z through the focus."""
        return (x_um - self.profile.offset_um[0]) ** 2 + (y_um - self.profile.offset_um[1]) ** 2

    def sines(self, x_um: Floats, y_um: Floats) -> tuple[Floats, Floats]:
        """Return the x and y of the direction in which the light should leave each place."""
        if not (focal_um := self.profile.focal_um):
            return np.array(self.beam_sines[:1]), np.array(self.beam_sines[1:])
        distance_um = np.sqrt(self.off_axis_um2(x_um, y_um) + focal_um**2)
        focus_x, focus_y = self.profile.offset_um
        return (focus_x - x_um) / distance_um, (focus_y - y_um) / distance_um

    @cached_property
    def radii_um(self) -> tuple[float, float]:
        """The least and the greatest distance of the aperture from the axis."""
        half_um, offset_um = self.profile.diameter_um / 2, np.abs(self.profile.offset_um)
        if self.profile.aperture == "round":
            return max(math.hypot(*offset_um) - half_um, 0), math.hypot(*offset_um) + half_um
        return math.hypot(*(offset_um - half_um).clip(min=0)), math.hypot(*offset_um + half_um)

    @property
    def steepest_sine(self) -> float:
        if focal_um := self.profile.focal_um:
            return self.radii_um[1] / math.hypot(self.radii_um[1], focal_um)
        return math.hypot(*self.beam_sines)

    @cached_property
    def _map_turns(self) -> Floats:
        return np.asarray(np.array(self.profile.phase_map_deg) / 360)

    def _mapped_turns(self, x_um: Floats, y_um: Floats) -> Floats:
        """A map within one turn may be wrapped, so it is interpolated the shorter way round."""
        turns, diameter_um = self._map_turns, self.profile.diameter_um
        places = np.broadcast_arrays(
            *(
                (um / diameter_um + 0.5) * (side - 1)
                for um, side in zip((y_um, x_um), turns.shape, strict=True)
            )
        )
        if self._wrapped_map is None:
            return np.asarray(map_coordinates(turns, places, order=1, mode="nearest"))
        field = map_coordinates(self._wrapped_map, places, order=1, mode="nearest")
        return np.asarray(np.angle(field) / (2 * math.pi))

    @cached_property
    def _wrapped_map(self) -> Field | None:
        return phasor(self._map_turns) if np.ptp(self._map_turns) <= 1 else None
