"""Meet bands with the user's own solver, in as few simulations as possible."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from tqdm import tqdm

from lightloom.client.encoding import FilePath
from lightloom.client.runs import Run, append_run, as_run, check_bands, margins_of, read_runs
from lightloom.client.shown import Array, Curves, Shown, saved
from lightloom.design.contract.bands import BandResult, Bands
from lightloom.design.contract.designs import Grid
from lightloom.exporting.labels import by_response
from lightloom.exporting.summaries import Summary, band_facts, design_facts
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.values import Count, Flags, Floats, Number, Seed, Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Spectra = ArrayLike | Mapping[str, ArrayLike]
Simulate = Callable[[dict[str, float]], Spectra | tuple[ArrayLike, Spectra] | None]

MAX_PARAMETERS, MAX_BUDGET = 20, 5000


class Task(Value):
    """What `Client.optimise` is asked for."""

    parameters: tuple[Parameter, ...] = Field(min_length=1, max_length=MAX_PARAMETERS)
    bands: Annotated[Bands, Field(min_length=1)]
    budget: Count = Field(le=MAX_BUDGET)
    constraints: tuple[Constraint, ...] = ()
    grid: Grid | None = None
    margin: Number = 0
    seed: Seed = 0

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        steps = self.grid if isinstance(self.grid, dict) else {}
        used = {*steps, *(name for rule in self.constraints for name in rule.weights)}
        if unknown := sorted(used - set(self.names)):
            raise ValueError(f"{unknown[0]!r} is not a parameter. Use {', '.join(self.names)}.")
        for band in self.bands:
            if band.min is not None and band.max is not None and band.min > band.max:
                raise ValueError(f"A band's `min` ({band.min:g}) is above its `max`. Swap them.")
        return self

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.parameters]

    def scale(self, designs: Floats) -> Floats:
        low, high = np.array([(each.low, each.high) for each in self.parameters]).T
        return np.asarray((designs - low) / (high - low))

    def unscale(self, points: Floats) -> Floats:
        """Return the nearest designs on the grid."""
        low, high = np.array([(each.low, each.high) for each in self.parameters]).T
        steps = self.grid if isinstance(self.grid, dict) else dict.fromkeys(self.names, self.grid)
        designs = (low + points * (high - low)).clip(low, high)
        for column, name in zip(designs.T, self.names, strict=True):
            if step := steps.get(name):
                column[:] = (np.round(column / step) * step).round(12 - int(np.log10(step)))
        return np.asarray(designs)

    def allows(self, designs: Floats) -> Flags:
        named = dict(zip(self.names, designs.T, strict=True))
        checks = [(named[x.name] >= x.low) & (named[x.name] <= x.high) for x in self.parameters]
        for rule in self.constraints:
            checks.append(sum(w * named[name] for name, w in rule.weights.items()) >= rule.minimum)
        return np.asarray(np.all(checks, axis=0))

    def snap(self, points: Floats) -> tuple[Floats, Flags]:
        designs = self.unscale(points)
        return self.scale(designs), self.allows(designs)


class Optimised(Value, Shown):
    """The best design that the user's solver confirmed, and all the runs that led to it."""

    design: dict[str, float]
    units: dict[str, str]
    axis: Array
    spectrum: Curves
    bands: list[BandResult]
    margin: float = Field(description="The least of the bands' margins.")
    met: bool
    runs: list[Run] = Field(repr=False)

    def summary(self) -> Summary:
        facts = design_facts(self.design, self.units) | band_facts(self.bands, "")
        return [facts | {"target met": self.met, "simulations": len(self.runs)}]

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw its spectrum over the bands. A `path` saves the figure."""
        from lightloom.exporting.figures.spectra import draw_run

        return saved(draw_run(self.axis, by_response(self.spectrum), self.design, self.bands), path)


def optimise(
    simulate: Simulate, task: Task, axis: ArrayLike | None, file: FilePath | None, progress: bool
) -> Optimised:
    from lightloom.client.next_design import next_design  # SciPy takes half a second to load.

    if axis is not None:
        check_bands(task.bands, axis)
    path = None if file is None else Path(file).expanduser()
    runs = read_runs(path, task.names) if path else []
    margins = [margins_of(task.bands, run) for run in runs]
    with tqdm(None, "simulations", task.budget, initial=len(runs), disable=not progress) as bar:
        while True:
            table = np.array([[run.design[name] for name in task.names] for run in runs])
            table = table.reshape(len(runs), len(task.names))
            # A kept run may lie outside today's bounds. It teaches, but it cannot be the answer.
            least = np.where(task.allows(table), [each.min() for each in margins], np.nan)
            best = np.nan_to_num(least, nan=-np.inf).max(initial=-np.inf)
            bar.set_postfix_str(f"margin {best:+.3g}")
            if best >= task.margin or len(runs) >= task.budget:
                break
            modelled = np.reshape(margins, (len(runs), -1)) if runs else np.empty((0, 1))
            if (point := next_design(task.scale(table), modelled, task.snap, task.seed)) is None:
                break
            design = dict(zip(task.names, task.unscale(point[None])[0].tolist(), strict=True))
            runs.append(run := as_run(design, simulate(dict(design)), axis))
            if path:
                append_run(path, run)
            margins.append(margins_of(task.bands, run))
            bar.update()
    if best == -np.inf:
        raise InvalidInputError(f"None of the {len(runs)} runs gave a spectrum.", "simulate")
    return _result(task, runs, runs[int(np.nanargmax(least))])


def _result(task: Task, runs: list[Run], best: Run) -> Optimised:
    margins = [float(margins_of([band], best).min()) for band in task.bands]
    return Optimised(
        **dict(best),
        units={each.name: each.unit for each in task.parameters},
        bands=[
            BandResult(**dict(band), margin=margin, met=margin >= 0)
            for band, margin in zip(task.bands, margins, strict=True)
        ],
        margin=min(margins),
        met=min(margins) >= 0,
        runs=runs,
    )
