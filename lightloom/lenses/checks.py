"""Check a layout with the solver, where the library's one assumption fails.

The library treats each element as if its neighbours were its twins. A few periods of the layout are
solved whole, and what they lose beyond that corrects the efficiency of the lens.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lightloom.compute.cores import map_on_cores
from lightloom.compute.plans import Progress
from lightloom.lenses.cells import Cell
from lightloom.lenses.contract.results import Check, Supercell
from lightloom.lenses.layout import SAMPLE_SITES
from lightloom.lenses.lens import Lens
from lightloom.lenses.sampling import ACCURACY, converged
from lightloom.lenses.supercells import Period
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

SHARES_OF_STEEPEST = (1.0, 0.7, 0.45)  # The sines to check
MOST_ELEMENTS, MOST_TURNS = 32, 3
# A period may miss its sine by this share, and each further turn counts as such a miss.
LARGEST_MISS, MISS_PER_TURN = 0.35, 0.1


@dataclass
class _Budget:
    seconds: float
    memory_bytes: int

    def obstacle(self, period: Period, *levels: int) -> str | None:
        """Say what, if anything, stands in the way of solving a period on some meshes."""
        try:
            seconds, memory_bytes = sum(map(period.seconds, levels)), period.memory_bytes()
        except InvalidInputError as refusal:
            return f"is beyond the solver. {refusal}"
        if seconds > self.seconds:
            return f"would take about {math.ceil(seconds):,} s. To solve it, raise `check_seconds`."
        if memory_bytes > self.memory_bytes:
            return f"needs a worker with {memory_bytes / 2**30:.1f} GiB of memory to spare."
        return None

    def first(self, periods: list[Period], *levels: int) -> Period | None:
        return next((each for each in periods if not self.obstacle(each, *levels)), None)


def check(cell: Cell, lens: Lens, memory_bytes: int, progress: Progress) -> Check:
    """Find a fine enough mesh on the steepest period, which is the cheapest, and use it for all."""
    if lens.request.phase_map_deg or not lens.wavefront.steepest_sine:
        return Check(note="This profile has no period to solve as a supercell.")
    budget = _Budget(lens.request.check_seconds, memory_bytes)
    choices, *further_choices = _choices(cell, lens)
    if not choices:
        return Check(note=f"No period of up to {MOST_ELEMENTS} elements bends light as it does.")
    steepest = budget.first(choices, 0, 1) or budget.first(choices, 0)
    if steepest is None:
        obstacle = budget.obstacle(choices[-1], 0)
        return Check(note=f"The shortest period, of {choices[-1].length} elements, {obstacle}")

    def spend(period: Period, level: int) -> None:
        progress(1 - budget.seconds / lens.request.check_seconds)
        budget.seconds -= period.seconds(level)

    def solve(level: int) -> Floats:
        spend(steepest, level)
        solved.append(steepest.efficiency(level))
        return solved[-1]

    solved: list[Floats] = []
    level, error = converged(solve, lambda level: not budget.obstacle(steepest, level), first=0)
    periods = [steepest]
    for choices in further_choices:
        if period := budget.first([x for x in choices if x.sine < periods[-1].sine - 1e-9], level):
            spend(period, level)
            periods.append(period)
    efficiencies = [solved[-1], *map_on_cores(lambda each: each.efficiency(level), periods[1:])]
    note = f"The solver checked {len(periods)} period{'s' * (len(periods) > 1)} of the layout"
    if error is None or error > ACCURACY:
        note += ", on a mesh that it could not afford to confirm. To do so, raise `check_seconds`"
    supercells = list(map(Period.described, periods, efficiencies))
    return Check(supercells=supercells, estimated_error=error, note=f"{note}.")


def correction(lens: Lens, supercells: list[Supercell]) -> float:
    """Return the solver's efficiency over the approximate one, averaged over the aperture.

    The ratio is 1 where neighbours are alike, and is taken as linear in the sine between checks.
    Beyond the steepest of them, a loss goes on growing in proportion to the sine.
    """
    ordered = sorted(supercells, key=lambda each: each.angle_deg)
    sines = np.sin(np.radians([0, *(each.angle_deg for each in ordered)]))
    ratios = [1, *(x.solver_efficiency / max(x.approximate_efficiency, 1e-6) for x in ordered)]
    own = np.hypot(*lens.wavefront.sines(*lens.sites.sample_um(SAMPLE_SITES)))
    further_loss = max(1 - ratios[-1], 0) * (own / sines[-1] - 1).clip(min=0)
    return float((np.interp(own, sines, ratios) - further_loss).clip(min=0).mean())


def _choices(cell: Cell, lens: Lens) -> Iterator[list[Period]]:
    """Yield for each sine to check its nearest period, and behind that any shorter ones."""
    steepest, focal_um = lens.wavefront.steepest_sine, lens.request.focal_um
    low, high = 0.8 * steepest, min(1.2 * steepest, 1)
    if focal_um:  # It has to be a part of the lens.
        low, high = (each / math.hypot(each, focal_um) for each in lens.wavefront.radii_um)
    lengths = range(2, MOST_ELEMENTS + 1, 2 if lens.sites.shift_um else 1)
    pairs = itertools.product(lengths, range(1, MOST_TURNS + 1))
    periods = [x for x in (Period(cell, lens, *pair) for pair in pairs) if low <= x.sine < high]
    for share in SHARES_OF_STEEPEST if focal_um else SHARES_OF_STEEPEST[:1]:
        sines, turns = np.array([(x.sine, x.turns) for x in periods]).reshape(-1, 2).T
        misses = np.abs(sines / (share * steepest) - 1) + MISS_PER_TURN * (turns - 1)
        choices: list[Period] = []
        for row in np.argsort(misses)[: (misses <= LARGEST_MISS).sum()]:
            if not choices or periods[row].length < choices[-1].length:
                choices.append(periods[row])
        yield choices
