"""What a cell and a user's table have in common: the elements that a lens is laid out from."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.library import Library
from lightloom.lenses.rules import can_be_made
from lightloom.periodic.geometry import Geometry, resolver
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.structures import Structure
from lightloom.problems.values import Flags, Floats


class Survey(NamedTuple):
    """A library, the solver's error in its amplitudes, and what its user should know."""

    library: Library
    error: float | None
    warnings: list[str]


class Elements:
    """Making one checks the request, and is quick."""

    request: MetalensJob
    structure: Structure
    units: Mapping[str, str]  # Of each parameter, in their order in a design
    medium_index: Floats  # Where the light leaves, at each reported wavelength
    typical: Floats  # A design that can be made

    def geometry(self, designs: Floats) -> Geometry:
        """Resolve one design, or (design, parameter)."""
        return resolver(self.structure)(dict(zip(self.units, designs.T, strict=True)))

    def can_be_made(self, designs: Floats) -> Flags:
        return np.broadcast_to(can_be_made(self.geometry(designs), self.request), len(designs))

    def too_few(self) -> InvalidInputError:
        limits = ("min_gap_nm", "min_size_nm", "grid", "bounds", "pitch_nm")
        given = [name for name in limits if getattr(self.request, name)]
        return InvalidInputError(
            "Fewer than two different elements fit their cell and keep to the limits. "
            f"Relax {' or '.join(f'`{name}`' for name in given) or 'the ranges of the sizes'}.",
            *(given or ["problem"])[:1],
        )
