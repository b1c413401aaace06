"""Spectra of a batch of gratings, on a given mesh or refined until they reach an accuracy."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from lightloom.compute.cores import core_count, map_on_cores
from lightloom.periodic.released.basis import Region, build_basis
from lightloom.periodic.released.mesh import FieldScales, choose_mesh
from lightloom.periodic.released.stack import Layer, Stack, solve_stack
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import AIR, Material
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.permittivity import Shift, permittivity
from lightloom.problems.values import Flags, Floats

QUANTITIES = ("absorbance", "reflectance", "transmittance")  # The last axis of every result.
MAX_LEVEL = 4
MAX_PERIOD_WAVELENGTHS = 40  # In the densest material.
MIN_PERIOD_NM = 1.0
MAX_THICKNESS_NM = 1e7
MIN_FEATURE_NM = 1e-3  # A narrower ridge or gap is no ridge or gap.
# Matrix entries in one task: a core's cache, or enough to fill a GPU.
CPU_TASK_ENTRIES, GPU_TASK_ENTRIES = 2**16, 2**23
SECONDS_PER_OPERATION = 1e-9


@dataclass(frozen=True)
class Dimensions:
    """The lengths of one grating."""

    period_nm: float
    width_nm: float
    thickness_nm: tuple[float, ...]


class Refined(NamedTuple):
    """Power fractions of shape (wavelengths, 3), and which wavelengths reached the accuracy."""

    fractions: Floats
    converged: Flags


class _Task(NamedTuple):
    designs: list[int]
    columns: NDArray[np.intp]
    layers: tuple[Layer, ...]


class GratingSolver:
    """One stack in TE or TM at one set of wavelengths, ready for any dimensions."""

    def __init__(
        self,
        grating: PeriodicSetup,
        wavelength_nm: Floats,
        shifts: Mapping[Material, Shift] | None = None,
        device: str = "cpu",
    ) -> None:
        self.grating = grating
        materials = grating.media
        eps = np.stack([permittivity(material, wavelength_nm) for material in materials])
        k_per_nm = 2 * math.pi / wavelength_nm
        self._scales = FieldScales(
            oscillation_per_nm=float((k_per_nm * np.sqrt(eps.real.clip(min=1))).max()),
            skin_depth_nm=float(1 / (k_per_nm * np.sqrt(np.abs(eps))).max()),
        )
        # After the scales, so that a small shift never changes the mesh.
        for material, shift in (shifts or {}).items():
            eps[materials.index(material)] = shift.apply(eps[materials.index(material)])
        rows = [materials.index(layer.material) for layer in grating.layers]
        self._stack = Stack(
            wavelength_nm=torch.tensor(wavelength_nm, dtype=torch.float64, device=device),
            eps=torch.tensor(eps, device=device),
            layers=tuple(
                Layer(ridge=row, gap=row if layer.shape == "film" else materials.index(AIR))
                for row, layer in zip(rows, grating.layers, strict=True)
            ),
            substrate=materials.index(grating.substrate),
            polarization="TE" if grating.polarization == "TE" else "TM",
        )

    def dimensions(self, parameters_nm: Mapping[str, float]) -> Dimensions:
        """Return the grating that the parameters describe, or refuse one that cannot be solved."""

        def length(source: str | float, what: str, low_nm: float, high_nm: float) -> float:
            value = parameters_nm[source] if isinstance(source, str) else source
            if not low_nm <= value <= high_nm:
                raise InvalidInputError(
                    f"The solver cannot take a {what} of {value:g} nm. "
                    f"Give a value from {low_nm:g} to {high_nm:g} nm.",
                    *([source] if isinstance(source, str) else []),
                )
            return value

        longest_nm = MAX_PERIOD_WAVELENGTHS * 2 * math.pi // self._scales.oscillation_per_nm
        period_nm = length(self.grating.period_nm, "period", MIN_PERIOD_NM, longest_nm)
        return Dimensions(
            period_nm=period_nm,
            width_nm=length(self.grating.width_nm, "ridge width", 0, period_nm),
            thickness_nm=tuple(
                length(layer.thickness_nm, "thickness", 0, MAX_THICKNESS_NM)
                for layer in self.grating.layers
            ),
        )

    def solve(self, designs: Sequence[Dimensions], level: int) -> Floats:
        """Return (A, R, T) on one mesh level, with shape (designs, wavelengths, 3)."""
        return self._solve(designs, level, np.arange(len(self._stack.wavelength_nm)))

    def seconds(self, design: Dimensions, level: int) -> float:
        """Return the rough cost of one solve."""
        unknowns = _unknowns(self._mesh(design, level))
        matrices = len(self._stack.wavelength_nm) * len(self._stack.layers)
        return matrices * unknowns**2 * (unknowns + 50) * SECONDS_PER_OPERATION

    def refine(
        self, design: Dimensions, accuracy: float, on_step: Callable[[], None] = lambda: None
    ) -> Refined:
        """Solve each wavelength on finer meshes, until two in a row agree within the accuracy.

        `on_step` can raise to cancel.
        """
        first_level = 0 if accuracy >= 1e-3 else 1
        columns = np.arange(len(self._stack.wavelength_nm))
        fractions = self._solve([design], first_level, columns, on_step)[0]
        converged = np.zeros(len(fractions), dtype=bool)
        for level in range(first_level + 1, MAX_LEVEL + 1):
            columns = np.flatnonzero(~converged)
            finer = self._solve([design], level, columns, on_step)[0]
            # Two meshes can agree by chance, so ask for more than the accuracy itself.
            converged[columns] = np.abs(finer - fractions[columns]).max(-1) <= accuracy / 2
            fractions[columns] = finer
            if converged.all():
                break
        return Refined(fractions, converged)

    def _solve(
        self,
        designs: Sequence[Dimensions],
        level: int,
        columns: NDArray[np.intp],
        on_step: Callable[[], None] = lambda: None,
    ) -> Floats:
        meshes = [self._mesh(design, level) for design in designs]
        fractions = np.empty((len(designs), len(self._stack.wavelength_nm), len(QUANTITIES)))

        def run(task: _Task) -> None:
            on_step()
            stack = replace(
                self._stack,
                wavelength_nm=self._stack.wavelength_nm[task.columns],
                eps=self._stack.eps[:, task.columns],
                layers=task.layers,
            )
            bases = [basis_of(*meshes[row]) for row in task.designs]
            thickness_nm = [designs[row].thickness_nm for row in task.designs]
            with torch.inference_mode():
                result = solve_stack(stack, bases, stack.wavelength_nm.new_tensor(thickness_nm))
            fractions[np.array(task.designs)[:, None], task.columns] = result.cpu().numpy()

        basis_of = cache(build_basis)
        if len(designs) == 1:  # Or each core would build it for its own wavelengths.
            basis_of(*meshes[0])
        map_on_cores(run, list(self._tasks(designs, meshes, columns)))
        return fractions[:, columns].clip(0, 1)  # The clip removes round-off only.

    def _mesh(self, design: Dimensions, level: int) -> tuple[Region, Region]:
        if all(layer.ridge == layer.gap for layer in self._layers(design)):
            design = replace(design, width_nm=design.period_nm / 2)  # Films have no wall.
        return choose_mesh(design.period_nm, design.width_nm, self._scales, level)

    def _layers(self, design: Dimensions) -> tuple[Layer, ...]:
        if design.width_nm < MIN_FEATURE_NM:
            return tuple(Layer(layer.gap, layer.gap) for layer in self._stack.layers)
        if design.period_nm - design.width_nm < MIN_FEATURE_NM:
            return tuple(Layer(layer.ridge, layer.ridge) for layer in self._stack.layers)
        return self._stack.layers

    def _tasks(
        self,
        designs: Sequence[Dimensions],
        meshes: Sequence[tuple[Region, Region]],
        columns: NDArray[np.intp],
    ) -> Iterator[_Task]:
        """Group designs whose matrices have one size, and cut the groups to suit the device."""
        groups = defaultdict(list)
        for row, (design, mesh) in enumerate(zip(designs, meshes, strict=True)):
            groups[_unknowns(mesh), self._layers(design)].append(row)
        on_cpu = self._stack.eps.device.type == "cpu"
        budget = CPU_TASK_ENTRIES if on_cpu else GPU_TASK_ENTRIES
        fewest_slices = math.ceil(core_count() / len(designs)) if on_cpu else 1
        for (unknowns, layers), rows in groups.items():
            entries = len(columns) * unknowns**2
            slices = min(max(fewest_slices, math.ceil(entries / (4 * budget))), len(columns))
            rows_per_task = max(1, budget // entries) if len(designs) > 4 * core_count() else 1
            for start in range(0, len(rows), rows_per_task):
                for part in np.array_split(columns, slices):
                    yield _Task(rows[start : start + rows_per_task], part, layers)


def _unknowns(mesh: tuple[Region, Region]) -> int:
    return sum(mesh[0].degrees + mesh[1].degrees) + 1
