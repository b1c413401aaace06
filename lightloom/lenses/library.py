"""The elements that a lens can be made of, and what each does to the light."""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import median_filter
from scipy.spatial import Delaunay

from lightloom.problems.values import Complexes, Flags, Floats, Indices

# An element is resonant if its amplitude moves this fast, per whole range of its sizes. A library
# that makes one turn at an even pace has 2π.
RESONANT_SLOPE = 50
# So is one whose power is this far from the median over this share of the sizes.
NARROW_POWER, NARROW_SHARE = 0.07, 0.05
# Nothing is interpolated between neighbours that differ by more.
LARGEST_STEP_DEG, LARGEST_STEP_IN_AMPLITUDE = 90, 0.2
DARK_SHARE = 0.1  # An element with less of the brightest one's power covers no phase.


@dataclass(frozen=True)
class Library:
    """`designs` is (element, parameter). The power and the phase are (element, wavelength)."""

    designs: Floats
    transmittance: Floats
    phase_deg: Floats
    is_solved: Flags

    @classmethod
    def solved(cls, designs: Floats, amplitudes: Complexes) -> Self:
        """Return the designs that have amplitudes, in order and once each."""
        is_known = np.isfinite(amplitudes).all(1)
        designs, rows = np.unique(designs[is_known], axis=0, return_index=True)
        known = amplitudes[is_known][rows]
        return cls(designs, np.abs(known) ** 2, np.angle(known, deg=True), np.ones(len(rows), bool))

    def __len__(self) -> int:
        return len(self.designs)

    @property
    def amplitudes(self) -> Complexes:
        return np.asarray(np.sqrt(self.transmittance) * np.exp(1j * np.radians(self.phase_deg)))

    @property
    def varies(self) -> Flags:
        """Which parameters differ between elements."""
        return np.asarray(np.ptp(self.designs, axis=0) > 0)

    def take(self, rows: Flags | Indices) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def at_first(self, count: int) -> Self:
        """Return it at its first few wavelengths, which are those that a lens is designed for."""
        power, phase_deg = self.transmittance[:, :count], self.phase_deg[:, :count]
        return replace(self, transmittance=power, phase_deg=phase_deg)

    def neighbours(self) -> tuple[Indices, Floats]:
        """Return the pairs of adjacent elements, and their distances in shares of each range."""
        sizes = self.designs[:, self.varies]
        sizes = sizes / np.ptp(sizes, axis=0)
        if sizes.shape[1] < 2 or len(self) < sizes.shape[1] + 2:
            pairs = np.column_stack([np.arange(len(self) - 1), np.arange(1, len(self))])
        else:
            corners = Delaunay(sizes, qhull_options="QJ").simplices
            ends = np.column_stack(np.triu_indices(corners.shape[1], 1))
            pairs = np.unique(np.sort(corners[:, ends].reshape(-1, 2)), axis=0)
        return pairs, np.linalg.norm(sizes[pairs[:, 0]] - sizes[pairs[:, 1]], axis=1)

    def steps(self, pairs: Indices) -> Floats:
        """Return how far apart the amplitudes of each pair are, at the worst wavelength."""
        return np.asarray(np.abs(np.subtract(*self.amplitudes[pairs.T])).max(1))

    def resonant(self) -> Flags:
        """Say which elements a small error in size, or another neighbour, would upset."""
        pairs, distances = self.neighbours()
        is_resonant = np.zeros(len(self), bool)
        is_resonant[pairs[self.steps(pairs) > RESONANT_SLOPE * distances]] = True
        if self.varies.sum() == 1:
            window = 2 * math.ceil(NARROW_SHARE * len(self) / 2) + 1
            usual = median_filter(self.transmittance, (window, 1), mode="nearest")
            is_resonant |= (np.abs(self.transmittance - usual) > NARROW_POWER).any(1)
        return is_resonant & ~is_resonant.all()

    def between(self, designs: Floats) -> Self:
        """Interpolate a library of one size, in its amplitude and its unwrapped phase."""
        known, wanted = (each[:, self.varies.argmax()] for each in (self.designs, designs))
        curves = np.sqrt(self.transmittance), np.unwrap(self.phase_deg, period=360, axis=0)
        amplitude, phase_deg = (PchipInterpolator(known, each)(wanted) for each in curves)
        phase_deg = (phase_deg + 180) % 360 - 180
        return replace(
            self,
            designs=designs,
            transmittance=amplitude**2,
            phase_deg=phase_deg,
            is_solved=np.isin(wanted, known),
        )

    def filled(self, designs: Floats) -> Self:
        """Return those of some designs that are known, or lie on a smooth stretch of one size."""
        known, wanted = (each[:, self.varies.argmax()] for each in (self.designs, designs))
        steps_deg = np.diff(np.unwrap(self.phase_deg, period=360, axis=0), axis=0)
        is_smooth = (np.abs(steps_deg) <= LARGEST_STEP_DEG) & (
            np.abs(np.diff(np.sqrt(self.transmittance), axis=0)) <= LARGEST_STEP_IN_AMPLITUDE
        )
        is_covered = np.pad(is_smooth.all(1), 1)[np.searchsorted(known, wanted)]
        return self.between(designs[is_covered | np.isin(wanted, known)])

    def coverage_deg(self) -> Floats:
        """Return 360° less the widest gap between phases, at each wavelength."""
        coverages = []
        for power, phase_deg in zip(self.transmittance.T, self.phase_deg.T, strict=True):
            ordered = np.sort(phase_deg[power >= DARK_SHARE * power.max()])
            coverages.append(360 - np.diff(ordered, append=ordered[0] + 360).max())
        return np.array(coverages)

    def efficiency(self) -> Floats:
        """Return the power that it can put into an even ramp of phase, at each wavelength."""
        wanted = np.exp(2j * np.pi * np.arange(72) / 72)[:, None, None]
        return np.asarray((self.amplitudes * wanted.conj()).real.max(1).mean(0) ** 2)
