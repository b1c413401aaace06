"""What the solver needs of one beam, be the structure films or patterned."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lightloom.periodic.beams import Beam
from lightloom.periodic.geometry import Geometry, Size, Vector, cell_of, size
from lightloom.periodic.incidence import Illumination, Incidence
from lightloom.periodic.observing import Observer
from lightloom.periodic.patterned import Meshed
from lightloom.periodic.scattering import Scattering
from lightloom.problems.expressions import names_in
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Complexes, Flags, Floats, Indices

Span = tuple[float, float]


class Curves(NamedTuple):
    """One design's responses anywhere in some spans, on one mesh."""

    at: Callable[[Floats], tuple[Floats, Floats]]  # Values and their errors, (response, points)
    seeds: Floats  # Points between which nothing is hidden
    poles: Complexes


@dataclass(frozen=True)
class Simulation(ABC):
    """One beam on one structure. Designs all exist, and values are (design, response, point)."""

    problem: SpectralProblem
    setup: PeriodicSetup
    resolve: Callable[[Mapping[str, Size]], Geometry]
    beam: Beam
    illumination: Illumination

    @abstractmethod
    def values(self, designs: Floats, axis: Floats, level: int, accuracy: float) -> Floats:
        """Return the values on one mesh."""

    @abstractmethod
    def near(
        self, probes: Floats, exists: Flags, axis: Floats, level: int, accuracy: float
    ) -> Floats:
        """Map designs and their neighbours, (design, move, parameter), as `Forward.near` does."""

    @abstractmethod
    def estimate(self, designs: Floats, axis: Floats, accuracy: float) -> tuple[Floats, Floats]:
        """Return converged values, and their errors."""

    @abstractmethod
    def curves(
        self,
        design: Floats,
        spans: Sequence[Span],
        level: int,
        accuracy: float,
        starts: Floats | None,
    ) -> Curves:
        """Return the continuous curves. `starts` are the seeds of a coarser mesh."""

    @abstractmethod
    def hidden_poles(self, design: Floats, axis: Floats, accuracy: float) -> Complexes:
        """Return the resonances that are narrower than the axis's step, if that is quickly done."""

    @abstractmethod
    def scatter(
        self, design: Floats, axis: Floats, level: int
    ) -> tuple[Observer, list[Scattering]]:
        """Return one design's amplitudes, with the shape (..., points), and what reads them."""

    @abstractmethod
    def meshed(self, design: Floats, axis: Floats, level: int) -> Meshed:
        """Return one design on a basis that knows its waves everywhere."""

    def affords(self, design: Floats, axis: Floats, level: int, accuracy: float) -> bool:
        """Say whether a mesh is worth its time and memory, after two have not agreed."""
        return True

    @abstractmethod
    def levels(self, accuracy: float) -> range:
        """Return the meshes to try in turn, until two agree."""

    @abstractmethod
    def seconds(self, design: Floats, axis: Floats, level: int) -> float:
        """Return the rough cost of `values` for one design, on one core."""

    @abstractmethod
    def memory_bytes(self, design: Floats, axis: Floats, accuracy: float) -> int:
        """Return the rough size of one task's arrays."""

    def named(self, designs: Floats) -> dict[str, Floats]:
        """Map (..., parameter) to each parameter's values, (..., 1)."""
        return {name: designs[..., i : i + 1] for i, name in enumerate(self.problem.names)}

    def geometry(self, design: Floats) -> Geometry:
        return self.resolve(dict(zip(self.problem.names, design.tolist(), strict=True)))

    def incidence(self, designs: Floats, axis: Floats) -> Incidence:
        return self.illumination.at(
            self.named(designs), axis.reshape(*[1] * (designs.ndim - 1), -1)
        )

    def cell_nm(self, designs: Floats) -> tuple[Vector, Vector]:
        return cell_of(self.setup, self.named(designs))

    def thickness_nm(self, designs: Floats) -> Floats:
        """Map (..., parameter) to (layer, ..., 1)."""
        values = self.named(designs)
        thickness_nm = np.empty((len(self._thicknesses), *designs.shape[:-1], 1))
        for row, expression in zip(thickness_nm, self._thicknesses, strict=True):
            row[...] = size(expression, values)
        return thickness_nm

    def observer(self, designs: Floats, incidence: Incidence, orders: Indices) -> Observer:
        incoherent = list(self.beam.incoherent)
        incoherent_nm = list(self.thickness_nm(designs)[incoherent]) if incoherent else []
        directions = incidence.directions(self.cell_nm(designs), orders)
        return Observer(self.beam, incidence, orders, directions, incoherent_nm)

    def moves_only_thickness(self, probes: Floats) -> Flags:
        """Say which moves of (design, move, parameter) leave the cross-section and light alone."""
        return np.asarray(~((probes != probes[:, :1]).any(0) & self._sets_more).any(1))

    def distance(self, values: Floats, others: Floats) -> Floats:
        """Return how far apart two sets of values are, (response, points)."""
        pairs = zip(self.beam.responses, values, others, strict=True)
        return np.abs([response.residual(own, other) for response, own, other in pairs])

    @cached_property
    def spans(self) -> Floats:
        """Of each response, as (response, 1)."""
        return np.array([[response.span] for response in self.beam.responses])

    @cached_property
    def middle(self) -> Floats:
        """The design in the middle of the bounds. It need not exist."""
        return np.array([(each.low + each.high) / 2 for each in self.problem.parameters])

    @cached_property
    def _thicknesses(self) -> list[float | str]:
        return [layer.thickness_nm for layer in self.setup.stack]

    @cached_property
    def _sets_more(self) -> Flags:
        """Which parameters change a cross-section, a material or the light."""
        slanted = [x for x in self.setup.stack if any(y.wall_angle_deg for y in x.inclusions)]
        others = [
            text for where, text, _ in self.setup.expressions() if where[-1] != "thickness_nm"
        ]
        return self.are_used([*others, *(layer.thickness_nm for layer in slanted)])

    def are_used(self, expressions: Sequence[float | str]) -> Flags:
        """Say which parameters some expressions use."""
        used = {name for each in expressions for name in names_in(each, self.problem.names)}
        return np.array([name in used for name in self.problem.names], dtype=bool)
