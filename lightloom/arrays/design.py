"""From a wanted pattern to a layout, by adjoint gradients of the solver itself."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.beams import Beams, TargetCut, descend_layouts
from lightloom.arrays.contract.designs import ArrayDesignJob, DirectionResult
from lightloom.arrays.dipoles.radiation import Radiation, incident_phase, positions_radians
from lightloom.arrays.dipoles.solver import QUICK, Effort
from lightloom.arrays.dipoles.substrate import ground_of
from lightloom.arrays.solving import (
    BYTES_PER_COST,
    MAX_ROUTE_COST,
    check_bounds,
    check_cost,
    element_cost,
    scatter,
)
from lightloom.compute.monitor import Monitor
from lightloom.compute.plans import Progress
from lightloom.design.grid import range_on_grid
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Floats

SEARCH_RESIDUAL = 3e-3  # A gradient needs far less than an answer does.
UNIFORM_SIZES = 27
COST_AT_ONCE = 40_000


class LayoutSearch:
    """One checked request. Points are sizes scaled to ±1, with shape (layouts, C, N, M)."""

    def __init__(self, problem: ArrayProblem, request: ArrayDesignJob, device: str) -> None:
        self._request, self._device, block = request, device, request.block
        self.elements = request.elements or problem.elements
        if self.elements[0] % block or self.elements[1] % block:
            sides = "{} × {}".format(*self.elements)
            raise InvalidInputError(f"It does not divide {sides} elements. Change it.", "block")
        self._blocks = self.elements[0] // block, self.elements[1] // block
        self._low, self._high, self._grid = _ranges(problem, request)
        self.setup, _ = check_bounds(
            problem.setup.changed(**request.changes_to(problem.setup)),
            np.array([self._low, self._high]),
            self.elements,
            request.multipole_order,
            "bounds",
        )
        check_cost(self.setup, self.elements, MAX_ROUTE_COST, "elements")
        self._is_there = torch.from_numpy(_aperture(request, self._blocks))

        bright, dark = request.directions
        self._aims = [(each, "brighten") for each in bright] + [(each, "darken") for each in dark]
        theta_deg, phi_deg = np.array(self.setup.theta_deg), np.array(self.setup.phi_deg)
        if request.target is None:
            theta_deg, phi_deg = np.array([(e.theta_deg, e.phi_deg) for e, _ in self._aims]).T
        elif len(request.target) != len(theta_deg):
            raise InvalidInputError(
                f"It has {len(request.target)} values. Give one for each of the {len(theta_deg)} "
                "angles, or give their own `theta_deg`.",
                "target_um" if request.target_um else "target_shape",
            )
        ground = ground_of(self.setup)
        for field, aims in (("brighten", bright), ("darken", dark)):
            if ground and not ground.index and any(each.theta_deg >= 90 for each in aims):
                raise InvalidInputError("The substrate absorbs. Choose angles under 90°.", field)
        self._radiation = Radiation(self.setup, self.elements, theta_deg, phi_deg, device)
        self._single = Radiation(self.setup, (1, 1), theta_deg, phi_deg, device)

    @property
    def memory_bytes(self) -> int:
        """A gradient doubles what a solve takes, by the adjoint's own kernels."""
        cost = math.prod(self.elements) * element_cost(self.setup)
        return 2 * BYTES_PER_COST * cost * self._at_once

    def goal(self) -> Beams | TargetCut:
        if target := self._request.target:
            return TargetCut(torch.tensor(target), is_scaled=self._request.target_um is None)
        largest = torch.tensor(self._high, device=self._device)[None]
        one_um = float(self._single(scatter(self.setup, largest, 1).multipoles_um3).max())
        weights = [each.weight * (1.0 if aim == "brighten" else -1.0) for each, aim in self._aims]
        return Beams(torch.tensor(weights), one_um * math.sqrt(math.prod(self.elements)))

    def optimise(self, goal: Beams | TargetCut, effort: Effort, progress: Progress) -> Tensor:
        """Return each start's best sizes."""
        rough = replace(effort, residual=SEARCH_RESIDUAL)
        groups, found = self._starts().split(self._at_once), []
        for index, starts in enumerate(groups):
            points = descend_layouts(
                lambda points: goal.loss(self.amplitude_um(self._sizes(points), rough)),
                starts,
                self._onto_grid,
                steps=self._request.steps,
                progress=Monitor(progress).part(index, len(groups)).progress,
            )
            found.append(self._sizes(points).round(decimals=9))
        return torch.cat(found)

    def uniform_sizes(self) -> Tensor:
        """Return uniform layouts that cover the bounds."""
        count = len(self._low)
        axis = torch.linspace(-1, 1, math.ceil(UNIFORM_SIZES ** (1 / count) - 1e-9)).double()
        points = torch.cartesian_prod(*[axis] * count).view(-1, count, 1, 1)
        return self._sizes(self._onto_grid(points).unique(dim=0)).round(decimals=9)

    def amplitude_um(self, sizes: Tensor, effort: Effort = QUICK) -> Tensor:
        """Return |F| in the goal's directions."""
        parts = (
            scatter(self.setup, part.to(self._device), self._request.block, effort)
            for part in sizes.split(self._at_once)
        )
        return torch.cat([self._radiation(part.multipoles_um3).cpu() for part in parts])

    def describe(self, amplitude_um: Tensor, uniform_um: Tensor) -> list[DirectionResult]:
        return [
            DirectionResult.model_validate(
                dict(each) | {"goal": aim, "amplitude_um": own, "uniform_amplitude_um": plain}
            )
            for (each, aim), own, plain in zip(
                self._aims, amplitude_um.tolist(), uniform_um.tolist(), strict=False
            )
        ]

    @property
    def _at_once(self) -> int:
        return max(1, COST_AT_ONCE // (math.prod(self.elements) * element_cost(self.setup)))

    def _sizes(self, points: Tensor) -> Tensor:
        low, high = torch.from_numpy(self._low), torch.from_numpy(self._high)
        return (low + (points + 1) / 2 * (high - low)) * self._is_there

    def _onto_grid(self, points: Tensor) -> Tensor:
        cells = torch.from_numpy(
            (self._high - self._low) / np.where(self._grid, self._grid, np.inf)
        )
        rounded = ((points + 1) / 2 * cells).round() / cells.clamp(min=1) * 2 - 1
        return torch.where(cells > 0, rounded, points)

    def _starts(self) -> Tensor:
        """Holograms of the directions to brighten, at several phases, and with some noise."""
        request, random = self._request, torch.Generator().manual_seed(self._request.seed)
        shape = (request.starts, len(self._low), *self._blocks)
        noise = 2 * torch.rand(shape, generator=random, dtype=torch.float64) - 1
        if not (count := len(request.directions[0])):
            return noise / 2
        y, x = (positions_radians(self.setup, side) for side in self.elements)
        kx, ky = self._radiation.wavevectors[:, :count, None, None]
        waves = incident_phase(self.setup, len(x)) * torch.exp(-1j * (kx * x + ky * y[:, None]))
        waves = waves.view(count, -1, request.block, self._blocks[1], request.block).mean((2, 4))
        turns = torch.rand(request.starts, count, generator=random, dtype=torch.float64)
        turns[:, 0] = torch.arange(request.starts) / request.starts
        holograms = torch.tensordot(torch.exp(2j * math.pi * turns), waves, 1).real
        return torch.clamp(2 * holograms[:, None] / math.sqrt(count) + noise / 5, -1, 1)


def _ranges(problem: ArrayProblem, request: ArrayDesignJob) -> Floats:
    """Return the lowest and highest sizes on the grid, and its steps: (3, C, 1, 1)."""
    ranges: list[tuple[float, float, float]] = []
    for parameter, step in zip(problem.parameters, request.steps_for(problem), strict=True):
        low, high = request.bounds.get(parameter.name, (parameter.low, parameter.high))
        if low > high or low < 0 or (low == 0 and not ranges):
            raise InvalidInputError(
                "Give [low, high], above 0. For empty sites, use `aperture`.",
                "bounds",
                parameter.name,
            )
        with located("grid", parameter.name):
            ranges.append((*range_on_grid(low, high, step), step))
    return np.array(ranges).T[..., None, None]


def _aperture(request: ArrayDesignJob, blocks: tuple[int, int]) -> Floats:
    rows = request.aperture or [[True] * blocks[1]] * blocks[0]
    if [len(row) for row in rows] != [blocks[1]] * blocks[0] or not any(map(any, rows)):
        shape = "{} × {}".format(*blocks)
        raise InvalidInputError(f"Give {shape} entries, with at least one true.", "aperture")
    return np.array(rows, dtype=np.float64)
