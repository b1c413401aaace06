"""Curved quadrilaterals, each swept out by a straight line between two arcs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize.elementwise import find_root

from lightloom.periodic.cells.lattice import ROUNDING, Indices, Lattice, Points, cross, dot
from lightloom.problems.values import Flags, Floats

NEGLIGIBLE = 1e-5  # Corners that are nearer than this are made one.


@dataclass(frozen=True)
class Blocks:
    """u runs from 0 on the inner arc to 1 on the outer, and v from 0 to 1 along them.

    Any side may have no length. The arcs are parts of ellipses, or straight if they do not turn.
    """

    arcs: Points  # (block, 2, 3): the start, middle and end of the inner and the outer arc
    half_turns: Floats  # (block, 2): half the change of the ellipse's parameter along each arc
    centres: Points  # (block,): of each block's tile

    def __len__(self) -> int:
        return len(self.arcs)

    def __getitem__(self, which: Indices | Flags | slice) -> "Blocks":
        return Blocks(self.arcs[which], self.half_turns[which], self.centres[which])

    @staticmethod
    def joined(parts: Sequence["Blocks"]) -> "Blocks":
        return Blocks(
            np.concatenate([each.arcs for each in parts]),
            np.concatenate([each.half_turns for each in parts]),
            np.concatenate([each.centres for each in parts]),
        )

    def map(self, u: Floats | float, v: Floats | float) -> tuple[Points, Points, Points]:
        """Return x, ∂x/∂u and ∂x/∂v. They, u and v broadcast to (block, places)."""
        start, middle, end = self.arcs.transpose(2, 1, 0)[..., None]
        turn = np.maximum(self.half_turns.T[..., None], 1e-8)
        centre, along = (start + end) / 2, (end - start) / 2 / np.sin(turn)
        bulge, t = (middle - centre) / np.sin(turn / 2) ** 2, turn * (2 * np.asarray(v) - 1)
        arc = middle + along * np.sin(t) - bulge * np.sin(t / 2) ** 2
        slope = turn * (2 * along * np.cos(t) - bulge * np.sin(t))
        across = arc[1] - arc[0]
        x = arc[0] + u * across
        return x, np.broadcast_to(across, x.shape), slope[0] + u * (slope[1] - slope[0])

    def at(self, u: Sequence[float] | Floats, v: Sequence[float] | Floats) -> Points:
        return self.map(np.asarray(u), np.asarray(v))[0]

    @cached_property
    def lengths(self) -> Floats:
        """Those of the sides: (block, along u or v, at the other's 0 or 1)."""
        spokes = abs(self.arcs[:, 1, ::2] - self.arcs[:, 0, ::2])
        return np.stack([spokes, abs(np.diff(self.arcs)).sum(2)], 1)

    @property
    def is_point(self) -> Flags:
        """Which sides have no length."""
        return self.lengths < NEGLIGIBLE / 2

    @property
    def is_empty(self) -> Flags:
        thickness = abs(self.arcs[:, 1] - self.arcs[:, 0]).max(1)
        length = abs(self.arcs[..., 2] - self.arcs[..., 0]).max(1)
        return np.asarray(np.minimum(thickness, length) < NEGLIGIBLE / 2)

    def squareness(self) -> Floats:
        """Return the least sine of the angle between u and v. A folded block's is negative."""
        u, v = np.meshgrid([0.01, 0.99], np.linspace(0.01, 0.99, 9))
        _, by_u, by_v = self.map(u.ravel(), v.ravel())
        sine = cross(by_u, by_v) / np.maximum(abs(by_u * by_v), 1e-300)
        return np.where(self.is_empty, 1, sine.min(1))

    def locate(self, places: Points, lattice: Lattice) -> tuple[Indices, Floats, Floats]:
        """Return the block that holds each place or its image in another cell, and its u and v."""
        blocks, misses = np.zeros(len(places), np.intp), np.full(len(places), np.inf)
        u, v = np.zeros((2, len(places)))
        for index, middle in enumerate(self.at([0.5], [0.5])[:, 0]):
            block = self[index : index + 1]
            images = middle + lattice.wrapped(places - middle)[:, None] + lattice.shifts(1)
            is_near = abs(images - middle) < 1.2 * abs(block.arcs - middle).max()
            near, image = np.nonzero(is_near & (misses > ROUNDING)[:, None])
            found = block._nearest(images[near, image])
            miss = abs(block.at(*found)[0] - images[near, image])
            np.minimum.at(misses, near, miss)
            is_best = miss == misses[near]
            blocks[near[is_best]] = index
            u[near[is_best]], v[near[is_best]] = (each[is_best] for each in found)
        return blocks, u, v

    def _nearest(self, places: Points) -> tuple[Floats, Floats]:
        """Return u and v in the only block: first the line of constant v through each place."""

        def beside(v: Floats, x: Floats, y: Floats) -> Floats:
            inner, across, _ = (each[0] for each in self.map(0.0, v))
            return cross(across / abs(across), x + 1j * y - inner)

        found = find_root(
            beside, (1e-7, 1 - 1e-7), args=(places.real, places.imag), tolerances={"xatol": 1e-10}
        )
        nearer_end = np.where(np.less(*np.abs(found.f_bracket)), *found.bracket)
        v = np.where(found.success, found.x, nearer_end)
        inner, across, _ = (each[0] for each in self.map(0.0, v))
        return (dot(across, places - inner) / abs(across) ** 2).clip(0, 1), v

    def part(self, start: float, end: float) -> "Blocks":
        """Return the blocks between two values of v."""
        v = np.linspace(start, end, 3)
        arcs = np.stack([self.map(u, v)[0] for u in (0.0, 1.0)], 1)
        return Blocks(arcs, self.half_turns * (end - start), self.centres)

    def welded(self, lattice: Lattice) -> "Blocks":
        """Return those that are not empty, with nearly equal points and arcs made equal."""
        labels = lattice.labels(self.arcs, NEGLIGIBLE)
        one = self.arcs.ravel()[np.unique(labels, return_index=True)[1]]
        offsets = lattice.wrapped(self.arcs - one[labels])
        mean = _means(labels, offsets.real) + 1j * _means(labels, offsets.imag)
        half_turns = _means(labels[..., 1], self.half_turns)
        blocks = Blocks(self.arcs - offsets + mean, half_turns, self.centres)
        return blocks[~blocks.is_empty]


def _means(labels: Indices, values: Floats) -> Floats:
    """Replace each value by the mean of those with its label."""
    sums, counts = np.bincount(labels.ravel(), values.ravel()), np.bincount(labels.ravel())
    return sums[labels] / counts[labels]
