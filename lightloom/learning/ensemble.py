"""An ensemble joined to its problem: what its members are told of a design and of the axis."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.design.region import Region
from lightloom.learning.channels import Channels
from lightloom.models.ensemble import Ensemble
from lightloom.models.recipes import SpectralArchitecture
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import to_wavelength_nm

VALUES_AT_ONCE = 2048  # So that the layers stay in a core's cache.


class SpectralEnsemble(Ensemble):
    """Points are designs scaled to ±1, and columns are indices on the problem's axis.

    Maxwell's equations have no scale, so each parameter times the wavenumber is an input too.
    On an axis of angles, the wavenumber along the normal, which goes as cos θ, takes its place.
    """

    def __init__(
        self, architecture: SpectralArchitecture, problem: SpectralProblem, channels: Channels
    ) -> None:
        features = 2 * len(problem.parameters) + 2
        super().__init__(architecture, features, channels.count, powers=channels.powers)
        self._problem = problem

    def values(self, points: Tensor, columns: Tensor) -> Tensor:
        """Map points (row, parameter), each with its column, to (member, row, channel)."""
        waves, offsets, middles, widths = (each.to(points.device) for each in self._tables)
        own = waves[columns]
        products = ((points + offsets) * own[:, :1] - middles) / widths
        channels: Tensor = self(2 * torch.cat([points, products, own[:, 1:]], 1))
        return channels

    def spectra(self, points: Tensor, columns: Tensor) -> Tensor:
        """Map points (row, parameter) to (member, row, channel, column)."""
        parts = []
        for part in points.split(max(VALUES_AT_ONCE // len(columns), 1)):
            stop_if_cancelled()
            pairs = part.repeat_interleave(len(columns), 0), columns.repeat(len(part))
            parts.append(self.values(*pairs))
        spectra: Tensor = torch.cat(parts, 1).unflatten(1, (len(points), len(columns)))
        return spectra.mT

    @cached_property
    def _tables(self) -> list[Tensor]:
        """Each column's wavenumber and two scaled places, and what scales each product to ±1."""
        axis, unit = np.array(self._problem.axis), self._problem.axis_unit
        if unit == "deg":
            wavenumber = np.cos(np.radians(axis))
        else:
            axis = to_wavelength_nm(axis, unit)
            wavenumber = axis.min() / axis
        places = [2 * (x - x.min()) / (np.ptp(x) or 1) - 1 for x in (axis, wavenumber)]
        box = Region(self._problem.parameters)
        offsets = box.centre / box.half_width
        extremes = wavenumber.min(), wavenumber.max()
        ends = np.array([(offsets + side) * k for side in (-1, 1) for k in extremes])
        tables = np.stack([wavenumber, *places], 1), offsets, ends.mean(0), np.ptp(ends, axis=0) / 2
        with torch.inference_mode(False):
            return [torch.tensor(each, dtype=torch.float32) for each in tables]
