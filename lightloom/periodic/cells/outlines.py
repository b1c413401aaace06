"""The walls of shapes as straight and elliptical pieces, and where rays meet them."""

import cmath
import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from lightloom.periodic.cells.lattice import ROUNDING, Points, cross, dot
from lightloom.periodic.geometry import Inclusion
from lightloom.problems.values import Floats

ENDLESS = 1e3  # Half the length of a line that crosses any cell


@dataclass(frozen=True)
class Piece:
    """The line origin + a t for t from 0 to 1, or the arc origin + a cos t + b sin t to `turn`."""

    origin: complex
    a: complex
    b: complex = 0
    turn: float = 0.0

    @property
    def start(self) -> complex:
        return self.origin + self.a if self.turn else self.origin

    def moved(self, by: complex, rotation: complex = 1) -> "Piece":
        return Piece(self.origin * rotation + by, self.a * rotation, self.b * rotation, self.turn)

    def extended(self) -> "Piece":
        """Return a straight piece with no ends."""
        along = ENDLESS * self.a / abs(self.a)
        return replace(self, origin=self.origin - along, a=2 * along)

    def corners(self, per_turn: int) -> Points:
        """Return those of a polygon that follows it, from its start and without its end."""
        if not self.turn:
            return np.array([self.origin], dtype=complex)
        t = np.linspace(0, self.turn, round(per_turn * self.turn / (2 * math.pi)), endpoint=False)
        return np.asarray(self.origin + self.a * np.cos(t) + self.b * np.sin(t), dtype=complex)

    def distances(self, directions: Points) -> Floats:
        """Return how far rays from 0 go to meet it: (2, rays), infinite where they do not."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.turn:
                centre, rays = self._on_circle(self.origin), self._on_circle(directions)
                half_chord = np.sqrt(abs(rays) ** 2 - cross(rays, centre) ** 2)
                far = (dot(rays, centre) + [[-1], [1]] * half_chord) / abs(rays) ** 2
                past_middle = np.angle((far * rays - centre) * cmath.exp(-0.5j * self.turn))
                is_met = abs(past_middle) <= self.turn / 2 + ROUNDING
            else:
                slant = cross(directions, self.a)
                far = np.tile(cross(self.origin, self.a) / slant, (2, 1))
                is_met = abs(cross(self.origin, directions) / slant - 0.5) <= 0.5 + ROUNDING
            return np.where(is_met & (far > 0), far, np.inf)

    def between(self, start: complex, end: complex) -> tuple[complex, float]:
        """Return the middle of the part between two of its points, and half its change in t."""
        if not self.turn:
            return (start + end) / 2, 0.0
        first, last = (complex(self._on_circle(each - self.origin)) for each in (start, end))
        half_turn = cmath.phase(last / first) / 2
        t = cmath.phase(first) + half_turn
        return self.origin + self.a * math.cos(t) + self.b * math.sin(t), abs(half_turn)

    def _on_circle(self, vector: Points | complex) -> Points:
        """Apply the linear map that makes the arc's ellipse the unit circle."""
        scaled = cross(vector, self.b) + 1j * cross(self.a, vector)
        return np.asarray(scaled / cross(self.a, self.b), dtype=complex)


@dataclass(frozen=True)
class Outline:
    """A closed wall, all of which can be seen from its centre, or one side of a ridge."""

    pieces: tuple[Piece, ...]
    centre: complex
    inner_radius: float  # 0 for the side of a ridge
    outer_radius: float

    def moved(self, by: complex, rotation: complex = 1) -> "Outline":
        pieces = tuple(piece.moved(by, rotation) for piece in self.pieces)
        return replace(self, pieces=pieces, centre=self.centre * rotation + by)

    def reach(self, directions: Points) -> Floats:
        """Return the distance from its centre to the wall in each direction."""
        pieces = self.moved(-self.centre).pieces
        return np.asarray(np.min([piece.distances(directions) for piece in pieces], axis=(0, 1)))


def polygon(corners: list[complex]) -> list[Piece]:
    return [Piece(a, b - a) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]


def outlines(shape: Inclusion, unit_nm: float) -> list[Outline]:
    """Return the walls of an upright shape."""
    x, y, arm = (float(nm) / unit_nm / 2 for nm in (shape.width_nm, shape.length_nm, shape.arm_nm))
    if shape.shape == "ridge":
        found = [Outline((Piece(side, 1j).extended(),), side, 0, 0) for side in (-x, x)]
    elif shape.shape == "disc":
        found = [_ellipse(x, y)]
    elif shape.shape == "ring":
        found = [_ellipse(x, x), _ellipse(x - 2 * arm, x - 2 * arm)]
    elif shape.shape == "cross" and arm < min(x, y):
        quarter = [complex(x, arm), complex(arm, arm), complex(arm, y)]
        half = quarter + [-corner.conjugate() for corner in reversed(quarter)]
        corners = half + [-corner for corner in half]
        found = [Outline(tuple(polygon(corners)), 0, arm, math.hypot(max(x, y), arm))]
    else:
        found = [_rectangle(x, y, min(float(shape.corner_radius_nm) / unit_nm, x, y))]
    centre = complex(*shape.centre_nm) / unit_nm
    rotation = cmath.exp(1j * math.radians(shape.rotation_deg))
    is_there = [shape.shape == "ridge" or each.inner_radius > ROUNDING for each in found]
    return [each.moved(centre, rotation) for each in compress(found, is_there)]


def _ellipse(x: float, y: float) -> Outline:
    return Outline((Piece(0, x, 1j * y, 2 * math.pi),), 0, min(x, y), max(x, y))


def _rectangle(x: float, y: float, radius: float) -> Outline:
    pieces = []
    for facing, out, along in ((1, x, y), (1j, y, x), (-1, x, y), (-1j, y, x)):
        side = Piece(complex(out, radius - along), 2j * (along - radius))
        corner = Piece(complex(out - radius, along - radius), radius, 1j * radius, math.pi / 2)
        pieces += [each.moved(0, facing) for each in (side, corner) if abs(each.a) > ROUNDING]
    return Outline(tuple(pieces), 0, min(x, y), math.hypot(x, y))
