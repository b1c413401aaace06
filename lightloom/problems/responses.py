"""What is observed: one real number at each point of an axis, with its range and its residual."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Discriminator, Tag

from lightloom.problems.light import Light, Side
from lightloom.problems.values import (
    Expression,
    Floats,
    LightPolarization,
    PurePolarization,
    Value,
    Whole,
    one_or_several,
    optional,
)

MAX_RESPONSES = 64

Power = Literal["absorbance", "reflectance", "transmittance"]
Phase = Literal["reflection_phase", "transmission_phase"]
Quantity = Literal[Power, Phase, "other"]
Order = Annotated[
    Annotated[Whole, Tag("[one]")] | Annotated[tuple[Whole, Whole], Tag("[several]")],
    Discriminator(one_or_several),
]


class Observation(Value):
    """One entry of `observe`. It may override any field of the light."""

    quantity: Literal[Power, Phase]
    order: Order | None = optional("m, or [m, n]. By default all for a power, and 0 for a phase.")
    layer: Whole | None = optional("For absorbance: only that in this layer, from 0 at the top.")
    analyzer: PurePolarization | None = optional("Only what leaves with this polarization.")
    polarization: LightPolarization | None = optional()
    angle_deg: Expression | None = optional()
    phi_deg: Expression | None = optional()
    lit_from: Side | None = optional()
    wavelength_nm: Expression | None = optional()


@dataclass(frozen=True)
class Response:
    """A power as a fraction, a phase in degrees, or a user's own number.

    The fields after `quantity` tell a solver what to compute. An uploaded response has no `light`.
    """

    name: str
    quantity: Quantity
    light: Light | None = None
    order: tuple[int, int] | None = None
    layer: int | None = None
    analyzer: PurePolarization | None = None

    @property
    def is_phase(self) -> bool:
        return self.quantity in ("reflection_phase", "transmission_phase")

    @property
    def is_power(self) -> bool:
        return not self.is_phase and self.quantity != "other"

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        return (-180, 180) if self.is_phase else (0, 1) if self.is_power else (-math.inf, math.inf)

    @property
    def span(self) -> float | None:
        """A large change of it, of which accuracies and tolerances are shares, if that is known."""
        return 180.0 if self.is_phase else 1.0 if self.is_power else None

    def residual(self, values: Floats, target: Floats | float) -> Floats:
        """Return how far values lie above a target. For a phase, that is the shorter way round."""
        return self.confine(values - target) if self.is_phase else values - target

    def confine(self, values: Floats) -> Floats:
        """Return the nearest values that it can take."""
        if self.is_phase:
            return np.asarray(values - 360 * np.ceil((values - 180) / 360))
        return values.clip(*self.limits)
