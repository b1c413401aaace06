"""The solver of a periodic problem: films, gratings or cells, under all its responses' light."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from lightloom.compute.cores import core_count, map_on_cores
from lightloom.design.evaluators import Estimate, Forward, Resonance, Trace
from lightloom.periodic import notes, tracing
from lightloom.periodic.beams import beams_of
from lightloom.periodic.contract.fields import Fields, FieldsRequest
from lightloom.periodic.convergence import proven_error
from lightloom.periodic.existence import Existence
from lightloom.periodic.fields.scene import Scene
from lightloom.periodic.films.simulation import FilmSimulation
from lightloom.periodic.geometry import resolver
from lightloom.periodic.incidence import Illumination
from lightloom.periodic.meshed.simulation import MeshSimulation
from lightloom.periodic.simulation import Simulation, Span
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.expressions import evaluate
from lightloom.problems.materials import Medium
from lightloom.problems.permittivity import Shift
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import to_wavelength_nm
from lightloom.problems.values import Complexes, Flags, Floats

DEFAULT_ACCURACY, CELL_ACCURACY = 3e-3, 1e-2


class Amplitudes(NamedTuple):
    """Each is (design, order, TM and TE, point). A square is that wave's share of the power."""

    reflected: Complexes
    transmitted: Complexes


@lru_cache(maxsize=64)
def solver_for(problem: SpectralProblem) -> "PeriodicSolver":
    """Return a problem's solver, or refuse a problem that it cannot take."""
    return PeriodicSolver(problem)


class PeriodicSolver:
    """See `Solver`. A refusal is located in the problem, or at the parameter that is at fault."""

    def __init__(self, problem: SpectralProblem) -> None:
        if (setup := problem.simulator) is None:
            raise InvalidInputError(f"{problem.id} has no solver. Use a model's surrogate.")
        self.problem, self._setup, self._responses = problem, setup, problem.observed
        self.accuracy = CELL_ACCURACY if setup.is_two_dimensional else DEFAULT_ACCURACY
        self._proven_error, self._axis = proven_error(problem), np.array(problem.axis)
        self._bounds = np.array([(x.low, x.high) for x in problem.parameters]).reshape(-1, 2).T
        with located("simulator"):
            self._incoherent = self._incoherent_layers()
        kind = MeshSimulation if setup.shapes else FilmSimulation
        unit, media, resolve = problem.axis_unit, setup.media, resolver(setup)
        self._simulations: list[Simulation] = []
        for beam in beams_of(setup, self._responses, self._incoherent, axis_is_angle=unit == "deg"):
            source = media.index(setup.substrate if beam.is_upwards else setup.superstrate)
            illumination = Illumination(beam.light, unit, media, source, {})
            self._simulations.append(kind(problem, setup, resolve, beam, illumination))
        self._existence = existence = Existence(self._simulations)
        # Planning a request checks its design several times over.
        self._check = lru_cache(16)(lambda design: existence.check(np.array(design, dtype=float)))

    @property
    def is_proven(self) -> bool:
        return self._proven_error <= self.accuracy

    @property
    def materials(self) -> list[Medium]:
        return self._setup.media

    def with_accuracy(self, accuracy: float) -> Self:
        other = copy.copy(self)
        other.accuracy = accuracy
        return other

    def with_shifts(self, shifts: Mapping[Medium, Shift]) -> Self:
        other = copy.copy(self)
        other._simulations = [
            replace(each, illumination=replace(each.illumination, shifts=dict(shifts)))
            for each in self._simulations
        ]
        return other

    def exists(self, designs: Floats) -> Flags:
        return self._existence.holds(designs)

    def check(self, design: Floats) -> None:
        self._check(tuple(design))

    def on(self, axis: Floats, level: int = 0) -> Forward:
        return _OnMesh(self, self._checked(axis), level)

    def estimate(self, designs: Floats, axis: Floats) -> Estimate:
        axis, shape = self._checked(axis), (len(designs), len(self._responses), len(axis))
        values, errors = np.full(shape, np.nan), np.full(shape, np.inf)
        exists = self.exists(designs)
        is_proven = exists & self._are_proven(designs, axis)
        proven, others = np.flatnonzero(is_proven), np.flatnonzero(exists & ~is_proven)
        for each in self._simulations:
            if len(proven):
                own = each.values(designs[proven], axis, 0, self.accuracy - self._proven_error)
                values[proven], errors[proven] = own, self._proven_error
            if len(others):
                place = others[:, None], each.beam.rows
                values[place], errors[place] = each.estimate(designs[others], axis, self.accuracy)
        return Estimate(values, errors)

    def trace(self, design: Floats, spans: Sequence[Span], level: int | None = None) -> Trace:
        self.check(design)
        spans = tracing.merged(spans)
        ends, floor = self._checked(np.ravel(spans)), 0.0
        if level is None and self._are_proven(design[None], ends)[0]:
            level, floor = 0, self._proven_error
        curves = map_on_cores(
            lambda each: tracing.converged(each, design, spans, level, self.accuracy),
            self._simulations,
        )
        order = np.argsort([row for each in self._simulations for row in each.beam.rows])

        def at(points: Floats) -> tuple[Floats, Floats]:
            values, errors = zip(*(each.at(points) for each in curves), strict=True)
            return np.concatenate(values)[order], np.concatenate(errors)[order].clip(min=floor)

        seeds = np.concatenate([each.seeds for each in curves])
        poles = np.concatenate([each.poles for each in curves])
        parts = [
            tracing.densify(at, x, seeds, poles, self._responses, self.accuracy) for x in spans
        ]
        axis, values, errors = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
        return Trace(axis, values, errors, self._lines(poles))

    def seconds(self, design: Floats, axis: Floats, level: int | None = None) -> float:
        """Return the rough cost of `on` at a level, or else of `estimate`, for each of a batch."""
        self.check(design)
        axis, total = self._checked(axis), 0.0
        if level is None and self._are_proven(design[None], axis)[0]:
            level = 0
        for each in self._simulations:
            levels = each.levels(self.accuracy)[:2] if level is None else [level]
            total += sum(each.seconds(design, axis, own) for own in levels)
        return total / core_count()

    def memory_bytes(self, design: Floats) -> int:
        """Return about the most that a solve of one design takes."""
        self.check(design)
        sizes = (each.memory_bytes(design, self._axis, self.accuracy) for each in self._simulations)
        return core_count() * max(sizes)

    def notes(self, design: Floats, axis: Floats) -> list[str]:
        """Return what a reader of the responses should know."""
        found = list(notes.on_incoherence(self._simulations[0]))
        if not self._are_proven(design[None], axis)[0]:  # The absorber's lines are all broad.
            poles = [each.hidden_poles(design, axis, self.accuracy) for each in self._simulations]
            found += notes.on_hidden_lines(
                self._lines(np.concatenate(poles)), self.problem.axis_unit
            )
        return found + [
            x for each in self._simulations for x in notes.on_diffraction(each, design, axis)
        ]

    def fields(self, design: Floats, request: FieldsRequest) -> Fields:
        """Return the fields on a plane. `request.at` is in the problem's unit."""
        self.check(design)
        simulation, index = self._coherent_light(request.response, "fields")
        with located("at"):
            axis = self._checked(np.array([request.at]))
            incidence = simulation.incidence(design[None, None], axis)
        scene = Scene(
            simulation.geometry(design),
            simulation.meshed(design, axis, self._fine_level(simulation)),
            incidence,
            simulation.beam.passages[0],
            simulation.beam.mixtures[index],
            (
                self.materials.index(self._setup.superstrate),
                self.materials.index(self._setup.substrate),
            ),
        )
        return scene.fields(request, simulation.beam.responses[index].name or None)

    def amplitudes(
        self,
        designs: Floats,
        axis: Floats,
        orders: Sequence[tuple[int, int]] = ((0, 0),),
        response: str | None = None,
        level: int | None = None,
    ) -> Amplitudes:
        """Return the waves that leave under one response's light, by default the first's.

        Their phases are those of a response with that `order` and a TM or TE `analyzer`. The level
        is by default the first that `estimate` answers from.
        """
        simulation, index = self._coherent_light(response, "amplitudes")
        if len(mixture := simulation.beam.mixtures[index]) > 1:
            raise InvalidInputError("Unpolarized light has no amplitudes.", "response")
        axis = self._checked(axis)

        def solve(design: Floats) -> Complexes:
            self.check(design)
            own = self._fine_level(simulation) if level is None else level
            observer, passes = simulation.scatter(design, axis, own)
            chosen = (np.array(orders)[:, None] == observer.orders).all(-1)
            return np.asarray(
                np.einsum("ao,so...->sa...", chosen, observer.amplitudes(passes, mixture[0]))
            )

        return Amplitudes(*np.stack(map_on_cores(solve, list(designs)), 1))

    def _coherent_light(self, name: str | None, what: str) -> tuple[Simulation, int]:
        if self._incoherent:
            raise InvalidInputError(
                f"Layer {self._incoherent[0]} is incoherent, so there are no {what}. Make it the "
                'substrate, or give it `"coherent": true`.'
            )
        with located("response"):
            row = 0 if name is None else self.problem.response_index(name)
        simulation = next(each for each in self._simulations if row in each.beam.rows)
        return simulation, simulation.beam.rows.index(row)

    def _lines(self, poles: Complexes) -> list[Resonance]:
        return tracing.resonances(poles, axis_is_angle=self.problem.axis_unit == "deg")

    def _fine_level(self, simulation: Simulation) -> int:
        return simulation.levels(self.accuracy)[:2][-1]

    def _are_proven(self, designs: Floats, axis: Floats) -> Flags:
        is_within = self._axis.min() <= axis.min() and axis.max() <= self._axis.max()
        if not (self.is_proven and is_within):
            return np.zeros(len(designs), dtype=bool)
        holds = ((self._bounds[0] - 1e-6 <= designs) & (designs <= self._bounds[1] + 1e-6)).all(1)
        for rule in self.problem.constraints:
            holds &= (
                designs @ [rule.weights.get(x, 0) for x in self.problem.names]
                >= rule.minimum - 1e-6
            )
        return np.asarray(holds)

    def _checked(self, axis: Floats) -> Floats:
        axis = np.asarray(axis, dtype=float)
        if not (self._axis.min() <= axis.min() and axis.max() <= self._axis.max()):
            self._existence.check_axis(axis)
        return axis

    def _incoherent_layers(self) -> list[int]:
        if self.problem.axis_unit == "deg":
            corners = dict(zip(self.problem.names, self._bounds.T, strict=True))
            stated = [
                x.light.wavelength_nm for x in self._responses if x.light and x.light.wavelength_nm
            ]
            wavelength_nm = np.hstack([evaluate(each, corners) for each in stated] or [np.inf])
        else:
            wavelength_nm = to_wavelength_nm(self._axis, self.problem.axis_unit)
        stack = self._setup.stack if np.isfinite(wavelength_nm).all() else ()
        is_coherent = {layer: layer.is_coherent(wavelength_nm) for layer in set(stack)}
        return [index for index, layer in enumerate(stack) if not is_coherent[layer]]


@dataclass(frozen=True)
class _OnMesh(Forward):
    solver: PeriodicSolver
    axis: Floats
    level: int

    def __call__(self, designs: Floats) -> Floats:
        solver, rows = self.solver, np.flatnonzero(self.solver.exists(designs))
        values = np.full((len(designs), len(solver._responses), len(self.axis)), np.nan)
        for each in solver._simulations if len(rows) else ():
            own = each.values(designs[rows], self.axis, self.level, solver.accuracy)
            values[rows[:, None], each.beam.rows] = own
        return values

    def near(self, designs: Floats, moves: Floats) -> Floats:
        solver, probes = self.solver, designs[:, None] + moves
        exists = solver.exists(probes.reshape(-1, moves.shape[1])).reshape(probes.shape[:2])
        rows = np.flatnonzero(exists[:, 0])
        values = np.full((*exists.shape, len(solver._responses), len(self.axis)), np.nan)
        for each in solver._simulations if len(rows) else ():
            own = each.near(probes[rows], exists[rows], self.axis, self.level, solver.accuracy)
            values[rows[:, None], :, each.beam.rows] = own.swapaxes(1, 2)
        return values
