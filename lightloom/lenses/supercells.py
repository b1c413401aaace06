"""One period of a layout as a cell of its own.

Away from its axis a lens is a grating: N elements make m turns of phase, and send the light into
order m. The row runs along x. On a hexagonal lattice it zigzags along y, which halves the cell.
"""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from lightloom.compute.cores import core_count
from lightloom.jobs.contract.status import Json
from lightloom.lenses.cells import Cell
from lightloom.lenses.contract.results import Supercell
from lightloom.lenses.lens import Lens
from lightloom.lenses.profiles import Wavefront
from lightloom.periodic.geometry import Inclusion
from lightloom.periodic.solver import PeriodicSolver
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats, Indices


@dataclass(frozen=True)
class Period:
    """`length` elements, on a ray from the axis, that make `turns` turns of phase."""

    cell: Cell
    lens: Lens
    length: int
    turns: int

    @property
    def sine(self) -> float:
        return float(self.turns * self.lens.wavelengths_um[0] / (self.length * self._step_um))

    def efficiency(self, level: int) -> Floats:
        """Return the solver's power in the wanted order."""
        return self._solver.on(self.cell.wavelengths_nm[:1], level)(self._design[None]).ravel()

    def seconds(self, level: int) -> float:
        """Return the rough cost of that. One solve has only one core."""
        return core_count() * self._solver.seconds(
            self._design, self.cell.wavelengths_nm[:1], level
        )

    def memory_bytes(self) -> int:
        return self._solver.memory_bytes(self._design)

    def described(self, efficiency: Floats) -> Supercell:
        """Set the solver's efficiency beside the one that the library foretells."""
        wavelength_um = self.lens.wavelengths_um[0]
        ramp = np.exp(2j * np.pi * self.sine * self._places_um[self._axis] / wavelength_um)
        field = np.mean(self.lens.library.amplitudes[self._elements, 0] * ramp)
        sine_x, sine_y = self.sine * np.eye(2)[self._axis, :, None]
        share = self.lens.sites.wanted_share(sine_x, sine_y, wavelength_um).item()
        return Supercell(
            radius_um=self._radius_um,
            angle_deg=math.degrees(math.asin(self.sine)),
            elements=self.length,
            approximate_efficiency=abs(field) ** 2 * share,
            solver_efficiency=efficiency.item(),
        )

    @property
    def _design(self) -> Floats:
        """The sizes are written out, but a material may still follow a parameter that is held."""
        return np.asarray(self.lens.library.designs[0])

    @property
    def _axis(self) -> int:
        return 1 if self.lens.sites.shift_um else 0

    @property
    def _step_um(self) -> float:
        return (self.lens.sites.pitch_um, self.lens.sites.row_um)[self._axis]

    @property
    def _radius_um(self) -> float:
        return (self.lens.request.focal_um or 0) * math.tan(math.asin(self.sine))

    @cached_property
    def _places_um(self) -> Floats:
        """The x and y of each site."""
        steps = round(self._radius_um / self._step_um - (self.length - 1) / 2) + np.arange(
            self.length
        )
        places_um = np.array([steps * self._step_um, steps % 2 * self.lens.sites.shift_um])
        return places_um[::-1] if self._axis else places_um

    @cached_property
    def _elements(self) -> Indices:
        """A deflector is turned onto the row, and given the angle of its period."""
        request = self.lens.request
        bend_deg = 0.0 if request.focal_um else -math.degrees(math.asin(self.sine))
        centred = request.changed(
            offset_um=(0, 0), charge=0, azimuth_deg=90 * self._axis, deflect_deg=bend_deg
        )
        return replace(self.lens.chooser, wavefront=Wavefront(centred)).at(*self._places_um)

    @cached_property
    def _solver(self) -> PeriodicSolver:
        sites, quantity = self.lens.sites, "reflectance" if self.cell.reflects else "transmittance"
        period_nm, order = [1000 * sites.pitch_um, 1000 * sites.row_um], [0, 0]
        period_nm[self._axis] *= self.length
        order[self._axis] = -self.turns
        setup = self.cell.lit(
            period_nm=period_nm,
            lattice="rectangular",
            width_nm=None,
            layers=self._layers(),
            polarization=self._polarization(),
            observe={quantity: {"quantity": quantity, "order": order}},
        )
        problem = SpectralProblem(
            id="",
            parameters=self.cell.solver.problem.parameters,
            axis=self.lens.request.reported_nm[:1],
            axis_unit="nm",
            quantity=quantity,
            responses=(quantity,),
            simulator=setup,
        )
        return PeriodicSolver(problem)

    def _polarization(self) -> str:
        """Round a lens, the light meets the zones at every angle to its polarization."""
        request, stated = self.lens.request, self.cell.light.polarization
        is_along_row = not request.focal_um and request.azimuth_deg % 180 == 90 * self._axis
        return stated if stated and (is_along_row or not self.cell.is_isotropic) else "unpolarized"

    def _layers(self) -> list[Json]:
        places_nm = 1000 * (self._places_um - self._places_um[:, :1])
        cells = [self.cell.geometry(each) for each in self.lens.library.designs[self._elements]]
        layers = []
        for slabs in zip(*(each.slabs for each in cells), strict=True):
            shapes = [
                self._shape(each, x_nm, y_nm)
                for slab, x_nm, y_nm in zip(slabs, *places_nm, strict=True)
                for each in slab.pattern.inclusions
            ]
            beside = self.cell.structure.media[slabs[0].pattern.background]
            film = {"shape": "film", "material": beside, "coherent": True}
            pattern = {"shapes": shapes, "background": beside}
            layers.append((pattern if shapes else film) | {"thickness_nm": slabs[0].thickness_nm})
        return layers

    def _shape(self, shape: Inclusion, x_nm: float, y_nm: float) -> Json:
        """Return a shape as a problem states it, with only the sizes that it has."""
        fields = asdict(shape) | {
            "medium": None,
            "material": self.cell.structure.media[shape.medium],
            "length_nm": shape.shape != "ring" and shape.length_nm,
            "centre_nm": (x_nm + shape.centre_nm[0], y_nm + shape.centre_nm[1]),
        }
        return {name: value for name, value in fields.items() if value}
