"""What every layout is read into, and the findings that gather on the way."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.contract.files import Answers
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.sweeps import Dropped
from lightloom.problems.values import Flags, Floats, Indices

# A parameter's name and unit.
Named = tuple[str, str]
MASKED = "The file's mask marks it as bad."
NOT_FINITE = "Some of its values are missing, NaN or infinite, so the run failed."
UNUSED = "All its values are 0, so it is an unused row or a failed run."


@dataclass(frozen=True)
class Curves:
    """One labelled response of some runs on one axis, all as the file wrote it.

    `values` has shape (runs, points) and may be complex. `designs` has shape (runs, parameters).
    `sample` tells apart measurements that have no parameters. `masked` marks the runs in which
    the file itself flags a point as bad; those points are NaN.
    """

    label: str
    axis: Floats
    axis_unit: str
    values: NDArray[Any]
    parameters: tuple[Named, ...]
    designs: Floats
    sample: str = ""
    masked: Flags | None = None

    def with_parameters(self, more: dict[Named, float]) -> Self:
        """Add parameters that all the runs share. The curves' own come first."""
        own = {name for name, _ in self.parameters}
        if not (more := {named: value for named, value in more.items() if named[0] not in own}):
            return self
        added = np.tile(list(more.values()), (len(self.designs), 1))
        return replace(
            self, parameters=(*self.parameters, *more), designs=np.hstack([self.designs, added])
        )


@dataclass
class Findings:
    """The user's answers, and all that they should be asked or told."""

    answers: Answers
    questions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)

    def fork(self) -> "Findings":
        """Return a copy for one sample. The answers are shared, since a form holds its file."""
        return Findings(self.answers, {**self.questions}, [*self.warnings], [*self.dropped])

    def ask(self, field: str, question: str) -> None:
        self.questions.setdefault(field, f"{field}: {question}")

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < 50:
            self.warnings.append(warning)

    def drop(self, reason: str, runs: Indices) -> None:
        if len(runs):
            self.dropped.append(Dropped.of(reason, runs))

    def keep(self, faults: dict[str, Flags]) -> Flags:
        """Drop each run for the first fault that it has, and return which runs are left."""
        kept = np.ones_like(next(iter(faults.values())))
        for reason, has_fault in faults.items():
            self.drop(reason, np.flatnonzero(kept & has_fault))
            kept &= ~has_fault
        if not kept.any():
            reasons = " ".join(f"{each.reason} ({each.count} runs)" for each in self.dropped)
            raise InvalidInputError(f"No run can be used. {reasons} Check the export.")
        return kept

    def missing_axis(self, points: int) -> Floats:
        """Return the axis that the user gave, or else count the points."""
        start, stop = self.answers.axis_start, self.answers.axis_stop
        if start is None or stop is None:
            self.ask(
                "axis_start",
                f"The file does not say where its {points} points lie. "
                "Give the first and the last as `axis_start` and `axis_stop`.",
            )
            start, stop = 1, points
        return np.linspace(start, stop, points)


def not_a_spectrum(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"This is not a spectrum: {reason}. Export a response against wavelength or frequency, "
        "or name the axis in `axis_column`."
    )
