"""What every layout is read into, and the findings that gather on the way."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import IO, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.contract.files import Answers, Prompt
from lightloom.importing.readers.limits import listed
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.sweeps import Dropped
from lightloom.problems.units import UNITS
from lightloom.problems.values import Flags, Floats, Indices

# A parameter's name and unit.
Named = tuple[str, str]
NUMBERING, NOT_CHOSEN = "as a mere numbering", "as not named in `columns`"
MASKED = "The file's mask marks it as bad."
NOT_FINITE = "Some of its values are missing, NaN or infinite, so the run failed."
UNUSED = "All its values are 0, so it is an unused row or a failed run."


class Upload(NamedTuple):
    name: str
    file: IO[bytes]


@dataclass(frozen=True)
class Curves:
    """One labelled response of some runs on one axis, all as the file wrote it.

    `values` has shape (runs, points) and may be complex. `designs` has shape (runs, parameters).
    `sample` tells apart measurements that have no parameters, and `condition` the responses of
    one run. `masked` marks the runs in which the file flags a point as bad; those points are NaN.
    """

    label: str
    axis: Floats
    axis_unit: str
    values: NDArray[Any]
    parameters: tuple[Named, ...]
    designs: Floats
    sample: str = ""
    condition: str = ""
    masked: Flags | None = None

    def with_only(self, places: list[int]) -> Self:
        kept = tuple(self.parameters[place] for place in places)
        return replace(self, parameters=kept, designs=self.designs[:, places])

    def with_runs(self, runs: Flags | list[int]) -> Self:
        masked = None if self.masked is None else self.masked[runs]
        return replace(self, values=self.values[runs], designs=self.designs[runs], masked=masked)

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

    answers: Answers = field(default_factory=Answers)
    questions: dict[str, Prompt] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # Each column's reason.
    conditions: set[str] = field(default_factory=set)  # The headings that have served as one.

    def fork(self) -> "Findings":
        """Return a copy for one sample. The answers are shared, since a form holds its file."""
        return Findings(
            self.answers, **{k: copy(v) for k, v in vars(self).items() if k != "answers"}
        )

    def ask(self, field: str, text: str, choices: Iterable[str] = ()) -> None:
        """A question with no `choices` asks for a number."""
        options = list(choices)
        is_list = isinstance(getattr(self.answers, field), tuple)
        kind: Any = "choices" if is_list else "choice" if options else "number"
        self.questions.setdefault(field, Prompt(field=field, text=text, kind=kind, choices=options))

    def ask_unit(self, text: str) -> None:
        self.ask("axis_unit", f"{text} Give one of {', '.join(UNITS)}.", UNITS)

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        for name in filter(None, names):
            self.left_out.setdefault(name, reason)

    def notes(self) -> list[str]:
        """Return the warnings, and then all that was left out."""
        names = defaultdict(list)
        for name, reason in self.left_out.items():
            names[reason].append(name)
        return self.warnings + [
            f"Left out, {why}: {listed(own, 40)}." for why, own in names.items()
        ]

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
        if start is None or (stop is None and points > 1):
            self.ask(
                "axis_start" if start is None else "axis_stop",
                f"The file does not say where its {points} points lie. "
                "Give the first and the last as `axis_start` and `axis_stop`."
                if points > 1
                else "No column is an axis. If each run has one wavelength or frequency, give it. "
                "If not, name the axis in `axis_column`.",
            )
            start, stop = 1, points
        return np.linspace(start, start if stop is None else stop, points)


def not_a_spectrum(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"This is not a spectrum: {reason}. Export a response against wavelength, frequency or "
        "angle, or name the axis in `axis_column`."
    )
