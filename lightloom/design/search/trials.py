"""Designs under consideration, a row for each, and the time and solves that are spent on them."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lightloom.compute.plans import Progress, ignore_progress
from lightloom.problems.values import Flags, Floats, Indices

NO_COMPONENT = -1

_Rows = TypeVar("_Rows", "Trials", "Checked")


class Trials(NamedTuple):
    """Scaled designs, the target that each is for, and the mixture component that it came from."""

    target: Indices
    component: Indices
    points: Floats

    @classmethod
    def of(cls, points: Floats, target: Indices | int = 0) -> "Trials":
        return cls(np.full(len(points), target), np.full(len(points), NO_COMPONENT), points)


class Checked(NamedTuple):
    """Trials, and what an evaluator has found of them."""

    target: Indices
    component: Indices
    points: Floats
    deviations: Floats
    doubts: Floats  # How much worse each deviation may be.
    values: Floats  # At the curve's points.
    errors: Floats  # Of those values.

    @property
    def trials(self) -> Trials:
        return Trials(self.target, self.component, self.points)


def take(table: _Rows, rows: Indices | Flags | slice) -> _Rows:
    columns: list[Any] = [column[rows] for column in table]
    return type(table)(*columns)


def join(first: _Rows, *others: _Rows) -> _Rows:
    columns: list[Any] = [np.concatenate(each) for each in zip(first, *others, strict=True)]
    return type(first)(*columns)


@dataclass
class Budget:
    """The time that a search may take, and the spectra that the solver has computed for it."""

    seconds: float
    progress: Progress = ignore_progress
    solves: int = 0
    started: float = field(default_factory=time.monotonic)

    def is_spent(self, share: float = 1.0) -> bool:
        """Say whether that share of the time has gone."""
        spent = (time.monotonic() - self.started) / self.seconds
        self.progress(min(spent, 1))
        return spent >= share
