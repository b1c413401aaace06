"""A library from a user's own table of size, transmittance and phase."""

import re

import numpy as np

from lightloom.design.narrowing import narrow
from lightloom.design.region import Region
from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.elements import Elements, Survey
from lightloom.lenses.library import Library
from lightloom.lenses.rules import MOST_STEPS, grid_designs, region_on_grid
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import AIR
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.structures import Layer, Structure
from lightloom.problems.units import NM_PER_UNIT, to_wavelength_nm
from lightloom.problems.values import Complexes

MAX_ROWS = 100_000
SAME_WAVELENGTH = 1e-3  # A share that allows for the rounding in a file
_POWER_OF = {"transmission_phase": "transmittance", "reflection_phase": "reflectance"}
_MEANINGS = {"radius": r"(?i)^r(ad)?$|radius", "side": r"(?i)^[wl]$|side|width|length"}


class Table(Elements):
    """A table of one size is interpolated between its rows, and one of two is used as it is."""

    def __init__(self, problem: SpectralProblem, samples: Samples, request: MetalensJob) -> None:
        self.request, self._problem = request, problem
        self.medium_index = np.full(len(request.reported_nm), request.medium_index or 1.0)
        # The names become parts of expressions.
        self.units = {re.sub(r"\W|^(?=\d)", "_", x.name): x.unit for x in problem.parameters}
        rows = Library.solved(samples.designs.astype(float), _amplitudes(problem, samples, request))
        self._asked = asked = narrow(problem, Region.of(problem), request)
        held = np.isclose(rows.designs, asked.low) | asked.is_free
        self._rows = rows = rows.take(np.asarray(held.all(1)))
        if len(rows) < 2:
            raise self.too_few()
        self.structure = self._structure(
            [x for x, varies in zip(self.units, rows.varies, strict=True) if varies]
        )
        self._library = self._usable()
        if len(self._library) < 2:
            raise self.too_few()
        self.typical = self._library.designs[0]
        (shape,) = self.geometry(rows.designs).slabs[0].pattern.inclusions
        if (widest_nm := np.max(shape.width_nm)) < (request.pitch_nm or 0) / 50:
            raise InvalidInputError(
                f"The widest element has {widest_nm:g} nm, which is tiny beside it. Check it, and "
                "the unit in the heading of the sizes, such as `D (um)`.",
                "pitch_nm",
            )

    def survey(self) -> Survey:
        (shape,) = self.geometry(self._rows.designs).slabs[0].pattern.inclusions
        warnings = []
        if count := int((shape.width_nm >= self.request.pitch_nm).sum()):
            warnings.append(
                f"{count} of the table's elements are as wide as the pitch, and are left out. "
                "Check `pitch_nm` and `size_means`."
            )
        return Survey(self._library, None, warnings)

    def _usable(self) -> Library:
        library, asked = self._rows, self._asked
        if library.varies.sum() == 1:
            region, column = (
                region_on_grid(self._problem, self.request),
                int(library.varies.argmax()),
            )
            between = grid_designs(region, library.designs[0], [column], MOST_STEPS)[:, column]
            sizes = np.union1d(between, library.designs[:, column])
            designs = np.tile(library.designs[0], (len(sizes), 1))
            designs[:, column] = sizes
            library = library.filled(designs)
        is_asked = np.isclose(asked.unscale(asked.scale(library.designs)), library.designs, 1e-6, 0)
        return library.take(is_asked.all(1) & self.can_be_made(library.designs))

    def _structure(self, sizes: list[str]) -> Structure:
        """Return the outline that the sizes give. Its material and its height are not known."""
        if len(sizes) > 2 or (len(sizes) == 2 and not self.request.size_means):
            raise InvalidInputError(
                f"The table varies {', '.join(sizes)}. Hold all but the size with `bounds`, or say "
                "with `size_means` that two of them are the sizes along x and y.",
                "dataset",
            )
        named = (meaning for meaning, words in _MEANINGS.items() if re.search(words, sizes[0]))
        meaning, across_nm = next(named, "diameter"), []
        meaning = self.request.size_means or meaning
        for name in sizes:
            if (unit := self.units[name] or "nm") not in NM_PER_UNIT:
                raise InvalidInputError(f"{name} is in {unit}. Give a length.", "dataset")
            across_nm.append(f"{NM_PER_UNIT[unit] * (2 if meaning == 'radius' else 1)} * {name}")
        layer = Layer(
            shape="rectangle" if meaning == "side" else "disc",
            material=AIR,
            width_nm=across_nm[0],
            length_nm=across_nm[-1],
            thickness_nm=0.0,
        )
        lattice = self.request.lattice or "rectangular"
        return Structure(
            period_nm=self.request.pitch_nm, lattice=lattice, layers=(layer,), substrate=AIR
        )


def _amplitudes(problem: SpectralProblem, samples: Samples, request: MetalensJob) -> Complexes:
    """Return (row, wavelength), interpolated between the table's own wavelengths."""
    quantities: list[str] = [each.quantity for each in problem.observed]
    pairs = [pair for pair in _POWER_OF.items() if all(quantities.count(x) == 1 for x in pair)]
    if not pairs or problem.axis_unit == "deg":
        raise InvalidInputError(
            f"It holds {', '.join(quantities)}. Upload one transmittance and its phase, or one "
            "reflectance and its phase, against wavelength.",
            "dataset",
        )
    known_nm = to_wavelength_nm(np.array(problem.axis), problem.axis_unit)
    order = np.argsort(known_nm)
    low_nm, high_nm = known_nm[order[[0, -1]]]
    for wanted_nm in request.reported_nm:
        if not low_nm * (1 - SAME_WAVELENGTH) <= wanted_nm <= high_nm * (1 + SAME_WAVELENGTH):
            span = f"{low_nm:g}" + f" to {high_nm:g}" * bool(high_nm > low_nm)
            raise InvalidInputError(
                f"The table is for {span} nm, not for {wanted_nm:g}. Use that, or another table.",
                "wavelength_nm" if wanted_nm in request.designed_nm else "also_at_nm",
            )
    places = np.interp(request.reported_nm, known_nm[order], np.arange(len(order)))
    shares = (1 - np.abs(np.arange(len(order))[:, None] - places)).clip(min=0)
    phase_deg, power = (samples.responses[:, quantities.index(x), order] for x in pairs[0])
    radians = np.unwrap(np.radians(phase_deg, dtype=float)) @ shares
    return np.asarray(np.sqrt(power) @ shares * np.exp(1j * radians))
