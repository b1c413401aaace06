"""A beam on a film stack. It is exact, and so quick that its curves are simply sampled."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.compute.cores import core_count, map_on_cores
from lightloom.periodic.films.uniform import Uniform
from lightloom.periodic.films.waves import Films
from lightloom.periodic.incidence import ORDER_ZERO, Incidence, normal_index
from lightloom.periodic.observing import Observer
from lightloom.periodic.patterned import Meshed
from lightloom.periodic.scattering import Scattering
from lightloom.periodic.simulation import Curves, Simulation, Span
from lightloom.periodic.tracing import FEWEST_TO_SHOW_LINES, MOST_POINTS, narrower_than, visible
from lightloom.problems.values import Complexes, Flags, Floats

TASK_POINTS = 2**14  # Designs times points: they fit a core's cache.
ROUND_OFF = 1e-9
SECONDS_PER_FILM = 2.5e-8
STEP = 0.4  # The most that a denominator's logarithm, or the stack's phase, changes between points


class FilmSimulation(Simulation):
    def values(self, designs: Floats, axis: Floats, level: int, accuracy: float) -> Floats:
        values = np.empty((len(designs), len(self.beam.rows), len(axis)))

        def solve(task: tuple[slice, slice]) -> None:
            rows, columns = task
            incidence = self.incidence(designs[rows], axis[columns])
            with torch.inference_mode():
                passes = [each.scatter() for each in self._films(designs[rows], incidence)]
            observer = self.observer(designs[rows], incidence, ORDER_ZERO)
            values[rows, :, columns] = observer.values(passes).swapaxes(0, 1)

        map_on_cores(solve, self._tasks(len(designs), len(axis)))
        return values

    def near(
        self, probes: Floats, exists: Flags, axis: Floats, level: int, accuracy: float
    ) -> Floats:
        responses = self.beam.responses
        has_slopes = self.moves_only_thickness(probes)
        has_slopes &= all(each.layer is None for each in responses)
        values = np.empty((*probes.shape[:2], len(responses), len(axis)))
        kinds = {each.quantity[0] for each in responses} | set("rt" * bool(self.beam.incoherent))

        def solve(task: tuple[slice, slice]) -> None:
            rows, columns = task
            designs, own = probes[rows, 0], probes[rows][:, has_slopes].swapaxes(0, 1)
            incidence = self.incidence(designs, axis[columns])
            thickness_nm = self.thickness_nm(own)[..., 0]
            with torch.inference_mode():
                passes = [
                    each.scatter_near(
                        thickness_nm - thickness_nm[:, :1],
                        reflected=kinds != {"t"},
                        transmitted=kinds != {"r"},
                    )
                    for each in self._films(designs, incidence)
                ]
            observer = self.observer(own, self.incidence(designs[None], axis[columns]), ORDER_ZERO)
            moved = observer.values(passes, is_clipped=False)
            values[rows, has_slopes, :, columns] = moved.transpose(2, 1, 0, 3)

        if has_slopes.any():
            map_on_cores(solve, self._tasks(len(probes), len(axis), TASK_POINTS // 4))
        rest = exists & ~has_slopes
        values[rest] = self.values(probes[rest], axis, level, accuracy)
        values[~exists & ~has_slopes] = np.nan
        return values

    def estimate(self, designs: Floats, axis: Floats, accuracy: float) -> tuple[Floats, Floats]:
        values = self.values(designs, axis, 0, accuracy)
        return values, np.zeros_like(values) + ROUND_OFF * self.spans

    def curves(
        self,
        design: Floats,
        spans: Sequence[Span],
        level: int,
        accuracy: float,
        starts: Floats | None,
    ) -> Curves:
        sampled = [self._sample(design, span) for span in spans]
        seeds = np.concatenate([points for points, _, _ in sampled])
        poles = np.concatenate([poles for _, poles, _ in sampled])
        error = (ROUND_OFF if all(is_shown for _, _, is_shown in sampled) else np.inf) * self.spans

        def at(points: Floats) -> tuple[Floats, Floats]:
            return self.values(design[None], points, 0, accuracy)[0], error + np.zeros_like(points)

        def leaving(points: Floats) -> Complexes:
            passes = self.scatter(design, points, 0)[1]
            return np.concatenate([x.reshape(-1, len(points)) for each in passes for x in each[:2]])

        return Curves(at, seeds, visible(poles, leaving, spans))

    def hidden_poles(self, design: Floats, axis: Floats, accuracy: float) -> Complexes:
        if len(axis) < FEWEST_TO_SHOW_LINES:
            return np.empty(0, dtype=complex)
        spans = [(axis.min(), axis.max())]
        return narrower_than(axis, self.curves(design, spans, 0, accuracy, None).poles)

    def scatter(
        self, design: Floats, axis: Floats, level: int
    ) -> tuple[Observer, list[Scattering]]:
        films = self._films(design[None], self.incidence(design[None], axis))
        passes = [Scattering(*(x[..., 0, :] for x in each.scatter())) for each in films]
        return self.observer(design, self.incidence(design, axis), ORDER_ZERO), passes

    def meshed(self, design: Floats, axis: Floats, level: int) -> Meshed:
        geometry, thickness_nm = self.geometry(design), self.thickness_nm(design[None, None])
        return Meshed(Uniform(geometry.slabs), geometry.cell_nm, thickness_nm, ORDER_ZERO, 1)

    def levels(self, accuracy: float) -> range:
        return range(1)

    def seconds(self, design: Floats, axis: Floats, level: int) -> float:
        waves = sum(len(each.components) * (len(each.layers) + 3) for each in self.beam.passages)
        return SECONDS_PER_FILM * len(axis) * (waves + 60 * len(self.beam.incoherent))

    def memory_bytes(self, design: Floats, axis: Floats, accuracy: float) -> int:
        return (
            200
            * len(self.beam.components)
            * (len(self._media) + 10)
            * self._task_points(TASK_POINTS)
        )

    @cached_property
    def _media(self) -> list[int]:
        slabs = self.resolve(self.named(self.middle)).slabs
        return [slab.pattern.background for slab in slabs]

    def _films(self, designs: Floats, incidence: Incidence) -> list[Films]:
        thickness_nm = self.thickness_nm(designs)
        return [Films(each, incidence, self._media, thickness_nm) for each in self.beam.passages]

    def _task_points(self, most: int) -> int:
        return most * 32 // max(len(self._media), 32)

    def _tasks(
        self, designs: int, points: int, most: int = TASK_POINTS
    ) -> list[tuple[slice, slice]]:
        most = self._task_points(most)
        count = math.ceil(designs * points / most)
        count += -count % core_count() if count > 1 else 0
        rows = max(min(math.ceil(designs / max(count, 1)), most // max(points, 1)), 1)
        return [
            (slice(row, row + rows), slice(column, column + most))
            for row in range(0, designs, rows)
            for column in range(0, points, most)
        ]

    def _logs(self, design: Floats, points: Floats) -> Complexes:
        """Return the logarithm of each wave's denominator: (wave, points)."""
        parts = []
        for _, columns in self._tasks(1, len(points)):
            stop_if_cancelled()
            own = points[columns]
            runs = self._films(design[None], self.incidence(design[None], own))[::2]
            logs = [wave.log_denominator[0] for films in runs for wave in films.waves]
            parts.append(np.stack(np.broadcast_arrays(*logs, own)[:-1]))
        return np.concatenate(parts, -1)

    def _sample(self, design: Floats, span: Span) -> tuple[Floats, Complexes, bool]:
        """Return points that follow every denominator, their zeros, and whether all was followed.

        A denominator is a sum of waves no faster than the stack's phase. So it is smooth even where
        a line is narrow, and that line shows as a near miss of zero between two points.
        """
        coarse = np.linspace(*span, 33)
        incidence = self.incidence(design, coarse)
        kz = normal_index(incidence.eps, incidence.sine**2).real * incidence.k_per_nm
        layers = [layer for passage in self.beam.passages[::2] for layer in passage.layers]
        phases = kz[[self._media[x] for x in layers]] * self.thickness_nm(design)[layers]
        steps = np.cumsum([0, *np.abs(np.diff(phases)).sum(0) / STEP + 1])
        count = min(math.ceil(steps[-1]) + 1, MOST_POINTS)
        points = np.unique(np.interp(np.linspace(0, steps[-1], count), steps, coarse))
        logs = self._logs(design, points)
        while len(points) < MOST_POINTS:
            change = np.abs(np.expm1(np.diff(logs))).max(0)
            # Two zeros in one step can leave its ends alike, but not those of the steps beside it.
            beside = np.maximum(np.append(change[1:], 0), np.append(0, change[:-1]))
            is_coarse = (change > 2 * STEP) | (beside > 4 * STEP)
            gaps = np.flatnonzero(is_coarse & (np.diff(points) > 1e-10 * np.abs(points[1:])))
            if not len(gaps):
                break
            new = (points[gaps, None] + np.diff(points)[gaps, None] * [0.25, 0.5, 0.75]).ravel()
            points = np.insert(points, gaps.repeat(3) + 1, new)
            logs = np.insert(logs, gaps.repeat(3) + 1, self._logs(design, new), axis=1)
        return points, self._zeros(design, points, logs), len(points) < MOST_POINTS

    def _zeros(self, design: Floats, points: Floats, logs: Complexes) -> Complexes:
        """Start at each dip of a denominator, and take the root of the polynomial through it."""
        size = logs.real
        waves, dips = np.nonzero(
            (size[:, 1:-1] < size[:, :-2] - 1e-9) & (size[:, 1:-1] <= size[:, 2:])
        )
        zeros = points[dips + 1] + 1j * (points[dips + 2] - points[dips])
        nodes = np.cos(np.linspace(0, math.pi, 7))
        series = np.linalg.inv(np.vander(nodes, increasing=True))
        for _ in range(2 if len(zeros) else 0):
            reach = np.abs(zeros.imag).clip(max=(points[-1] - points[0]) / 2)
            centre = zeros.real.clip(points[0] + reach, points[-1] - reach)
            around = self._logs(design, (centre[:, None] + reach[:, None] * nodes).ravel())
            around = around.reshape(len(logs), len(zeros), -1)[waves, np.arange(len(zeros))]
            terms = np.exp(around - around[:, 3:4]) @ series.T
            # The reversed polynomial's largest root is the inverse of this one's smallest.
            companion = np.eye(len(nodes) - 1, k=-1) + np.zeros((len(zeros), 1, 1), dtype=complex)
            companion[:, 0] = -terms[:, 1:]
            inverses = np.linalg.eigvals(companion)
            largest = inverses[np.arange(len(zeros)), np.abs(inverses).argmax(1)]
            zeros = centre + reach / (largest + 1e-30)
        return zeros[np.abs(largest) > 0.4] if len(zeros) else zeros
