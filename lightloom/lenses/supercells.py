"""Check a layout with the solver, where the library's one assumption fails.

The library treats each element as if its neighbours were its twins. Away from the axis a lens is a
grating: N elements make m turns of phase, and send the light into order m. Such a stretch of the
layout is solved as one periodic cell, and set beside what the library foretells for it.
"""

import itertools
import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from lightloom.compute.plans import Progress
from lightloom.lenses.cells import Cell
from lightloom.lenses.contract.results import Check, Supercell
from lightloom.lenses.layout import SAMPLE_SITES
from lightloom.lenses.lens import Lens
from lightloom.lenses.profiles import Wavefront
from lightloom.lenses.sampling import converged
from lightloom.periodic.solver import PeriodicSolver
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.responses import Observation
from lightloom.problems.structures import MAX_SHAPES, Layer, Shape
from lightloom.problems.values import Floats, Indices

SHARES_OF_STEEPEST = (1.0, 0.7, 0.45)  # The sines to check
MOST_TURNS = 3
# A period may miss the wanted sine by this share, and each further turn counts as such a miss.
LARGEST_MISS, MISS_PER_TURN = 0.2, 0.1
_NO_DESIGN = np.zeros(0)


@dataclass(frozen=True)
class Period:
    """`length` sites along x that make `turns` turns. Hexagonal lattices need two such rows."""

    cell: Cell
    lens: Lens
    length: int
    turns: int

    @property
    def sine(self) -> float:
        return float(
            self.turns * self.lens.wavelengths_um[0] / (self.length * self.lens.sites.pitch_um)
        )

    @property
    def radius_um(self) -> float:
        return (self.lens.request.focal_um or 0) * math.tan(math.asin(self.sine))

    @cached_property
    def sites(self) -> tuple[Floats, Floats, Indices]:
        """The x, y and element of each site, on the ray along +x from the axis."""
        lattice, request = self.lens.sites, self.lens.request
        first = round(self.radius_um / lattice.pitch_um - (self.length - 1) / 2)
        rows, columns = np.divmod(
            np.arange(self.length * (2 if lattice.shift_um else 1)), self.length
        )
        x_um = (first + columns) * lattice.pitch_um + rows * lattice.shift_um
        bend_deg = 0.0 if request.focal_um else -math.degrees(math.asin(self.sine))
        along_x = request.changed(offset_um=(0, 0), charge=0, azimuth_deg=0, deflect_deg=bend_deg)
        chooser, y_um = (
            replace(self.lens.chooser, wavefront=Wavefront(along_x)),
            rows * lattice.row_um,
        )
        return x_um, y_um, chooser.at(x_um, y_um)

    def approximate(self) -> float:
        (x_um, _, elements), wavelength_um = self.sites, self.lens.wavelengths_um[0]
        ramp = np.exp(2j * np.pi * self.sine * x_um / wavelength_um)
        share = self.lens.sites.wanted_share(np.array([self.sine]), np.zeros(1), wavelength_um)
        return float(abs(np.mean(self.lens.library.amplitudes[elements, 0] * ramp)) ** 2 * share[0])

    def solved(self, level: int) -> Floats:
        return self._solver.on(self.cell.wavelengths_nm[:1], level)(_NO_DESIGN[None]).ravel()

    def seconds(self, level: int) -> float:
        return self._solver.seconds(_NO_DESIGN, self.cell.wavelengths_nm[:1], level)

    def memory_bytes(self) -> int:
        return self._solver.memory_bytes(_NO_DESIGN)

    @cached_property
    def _solver(self) -> PeriodicSolver:
        cell, lattice = self.cell, self.lens.sites
        rows = len(self.sites[0]) // self.length
        quantity = "reflectance" if cell.reflects else "transmittance"
        setup = cell.lit(
            period_nm=(1000 * self.length * lattice.pitch_um, 1000 * rows * lattice.row_um),
            lattice="rectangular",
            width_nm=None,
            layers=self._layers(),
            polarization=self._polarization(),
            observe={quantity: Observation(quantity=quantity, order=-self.turns)},
        )
        axis = self.lens.request.reported_nm[:1]
        problem = SpectralProblem(
            id="",
            axis=axis,
            axis_unit="nm",
            quantity=quantity,
            responses=(quantity,),
            simulator=setup,
        )
        return PeriodicSolver(problem)

    def _polarization(self) -> str:
        """Round a lens, the light meets the zones at every angle to its polarization."""
        request, stated = self.lens.request, self.cell.light.polarization
        keeps_its_plane = not request.focal_um and request.azimuth_deg % 180 == 0
        return (
            stated if stated and (keeps_its_plane or not self.cell.is_isotropic) else "unpolarized"
        )

    def _layers(self) -> list[Layer]:
        (x_um, y_um, elements), media = self.sites, self.cell.structure.media
        cells = [self.cell.geometry(each) for each in self.lens.library.designs[elements]]
        layers = []
        for slabs in zip(*(each.slabs for each in cells), strict=True):
            shapes = []
            for slab, x, y in zip(slabs, 1000 * (x_um - x_um[0]), 1000 * y_um, strict=True):
                for each in slab.pattern.inclusions:
                    sizes = asdict(each) | {
                        "centre_nm": (x + each.centre_nm[0], y + each.centre_nm[1])
                    }
                    sizes |= {"length_nm": each.length_nm * (each.shape != "ring")}
                    material = media[sizes.pop("medium")]
                    shapes.append(Shape(material=material, **{k: v for k, v in sizes.items() if v}))
            beside, thickness_nm = media[slabs[0].pattern.background], slabs[0].thickness_nm
            layers.append(
                Layer(shapes=tuple(shapes), background=beside, thickness_nm=thickness_nm)
                if shapes
                else Layer(shape="film", material=beside, thickness_nm=thickness_nm, coherent=True)
            )
        return layers


def check(cell: Cell, lens: Lens, memory_bytes: int, progress: Progress) -> Check:
    """Solve the steepest period, which is the cheapest, and then as many others as time allows."""
    if lens.request.phase_map_deg or not lens.wavefront.steepest_sine:
        return Check(note="This profile has no period to solve as a supercell.")
    periods, left_seconds = _periods(cell, lens), lens.request.check_seconds
    if not periods:
        return Check(note="No period of this layout is short enough to solve as a supercell.")
    steepest, solved = periods[0], dict[int, Floats]()
    try:
        if (seconds := steepest.seconds(0) + steepest.seconds(1)) > left_seconds:
            return Check(
                note=f"The shortest period has {len(steepest.sites[0])} elements, and would take "
                f"about {seconds:.2g} s. To solve it, raise `check_seconds`."
            )
        if steepest.memory_bytes() > memory_bytes:
            return Check(note="A worker has too little memory to solve the shortest period.")
    except InvalidInputError as refusal:
        return Check(
            note=f"The solver refuses a period of {len(steepest.sites[0])} elements: {refusal}"
        )

    def solve(level: int) -> Floats:
        nonlocal left_seconds
        left_seconds -= steepest.seconds(level)
        progress(min(1 - left_seconds / lens.request.check_seconds, 1))
        return solved.setdefault(level, steepest.solved(level))

    level, error = converged(solve, lambda level: steepest.seconds(level) <= left_seconds, first=0)
    supercells = [_described(steepest, solved[max(solved)])]
    for period in periods[1:]:
        try:
            if period.seconds(level) > left_seconds or period.memory_bytes() > memory_bytes:
                continue
        except InvalidInputError:  # It is longer than the solver takes.
            continue
        left_seconds -= period.seconds(level)
        supercells.append(_described(period, period.solved(level)))
        progress(1 - left_seconds / lens.request.check_seconds)
    note = (
        f"The solver checked {len(supercells)} of {len(periods)} periods, at the first wavelength."
    )
    return Check(supercells=supercells, estimated_error=error, note=note)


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


def _periods(cell: Cell, lens: Lens) -> list[Period]:
    """Return the period that is nearest to each sine to check, from the steepest down."""
    steepest, focal_um = lens.wavefront.steepest_sine, lens.request.focal_um
    low, high = 0.0, 1.0
    if focal_um:  # It has to be a part of the lens.
        low, high = (each / math.hypot(each, focal_um) for each in lens.wavefront.radii_um)
    pairs = itertools.product(range(2, MAX_SHAPES + 1), range(1, MOST_TURNS + 1))
    periods = [Period(cell, lens, length, turns) for length, turns in pairs]
    periods = [each for each in periods if low <= each.sine < high]
    chosen: dict[float, Period] = {}
    for share in SHARES_OF_STEEPEST if focal_um else SHARES_OF_STEEPEST[:1]:
        misses = [
            abs(x.sine / (share * steepest) - 1) + MISS_PER_TURN * (x.turns - 1) for x in periods
        ]
        if misses and min(misses) <= LARGEST_MISS:
            best = periods[np.argmin(misses)]
            chosen[best.sine] = best
    return list(chosen.values())


def _described(period: Period, efficiency: Floats) -> Supercell:
    return Supercell(
        radius_um=period.radius_um,
        angle_deg=math.degrees(math.asin(period.sine)),
        elements=len(period.sites[0]),
        approximate_efficiency=period.approximate(),
        solver_efficiency=efficiency.item(),
    )
