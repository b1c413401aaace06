"""The grating solver, set up for a problem."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from lightloom.periodic.released.solver import MAX_LEVEL, QUANTITIES, Dimensions, GratingSolver
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import AIR, Material
from lightloom.problems.permittivity import Shift
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import to_wavelength_nm
from lightloom.problems.values import Flags, Floats


class SpectrumSimulator:
    """The grating solver, on a problem's own parameters and quantity, and by default its axis."""

    def __init__(
        self,
        problem: SpectralProblem,
        axis: Floats | None = None,
        shifts: Mapping[Material, Shift] | None = None,
    ) -> None:
        if problem.simulator is None:
            raise InvalidInputError(f"{problem.id} has no solver. Use a model's surrogate.")
        axis = np.array(problem.axis) if axis is None else axis
        self.wavelength_nm = to_wavelength_nm(axis, problem.axis_unit)
        self.materials = [m for m in problem.simulator.media if m != AIR]
        light = problem.simulator.polarization
        self._solvers = [
            GratingSolver(
                problem.simulator.model_copy(update={"polarization": each}),
                self.wavelength_nm,
                shifts,
            )
            for each in (("TE", "TM") if light == "unpolarized" else (light,))
        ]
        self._names, self._level = problem.names, 0
        self._column = QUANTITIES.index(problem.quantity)

    def __call__(self, designs: Floats, finer_by: int = 0) -> Floats:
        """Map designs within bounds, (designs, parameters), to spectra at the default accuracy."""
        dimensions = [self.dimensions(design) for design in designs]
        level = min(self._level + finer_by, MAX_LEVEL)
        spectra = [each.solve(dimensions, level)[..., self._column] for each in self._solvers]
        return np.asarray(np.mean(spectra, axis=0))

    def refine(
        self,
        design: Sequence[float] | Floats,
        accuracy: float,
        on_step: Callable[[], None] = lambda: None,
    ) -> tuple[Floats, Flags]:
        """Return the spectrum of any design, and which of its points reached the accuracy."""
        refined = [
            each.refine(self.dimensions(design), accuracy, on_step) for each in self._solvers
        ]
        fractions, converged = zip(*refined, strict=True)
        return np.mean(fractions, axis=0)[:, self._column], np.logical_and.reduce(converged)

    def seconds(self, design: Sequence[float] | Floats) -> float:
        """Return the rough cost of one spectrum, or refuse a design that cannot be solved."""
        return sum(each.seconds(self.dimensions(design), self._level) for each in self._solvers)

    def dimensions(self, design: Sequence[float] | Floats) -> Dimensions:
        """Return a design's lengths, or refuse those that the solver cannot take."""
        return self._solvers[0].dimensions(dict(zip(self._names, design, strict=True)))


@lru_cache(maxsize=32)
def simulator_for(problem: SpectralProblem) -> SpectrumSimulator:
    """Return a problem's solver, with its optical constants already looked up."""
    return SpectrumSimulator(problem)
