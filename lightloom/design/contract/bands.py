"""Specifications: a floor or a ceiling over part of the axis, or a resonance at a place."""

from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from lightloom.problems.responses import MAX_RESPONSES
from lightloom.problems.values import Bounded, Positive, Value, one_or_several

MAX_BANDS, MAX_RESONANCES = 50, 8

_Names = Annotated[
    Annotated[str, Tag("[one]")]
    | Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_RESPONSES), Tag("[several]")],
    Discriminator(one_or_several),
]


class Band(Value):
    """Limits that must hold from `start` to `end`, both included.

    For a phase, `min` to `max` is an arc in degrees: 170 to −170 is the 20° around 180°.
    """

    start: Bounded
    end: Bounded
    min: Bounded | None = None
    max: Bounded | None = None
    response: _Names | None = Field(
        None, description="Its name, if the problem has several. With a list, it holds for each."
    )

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give the band a `min`, a `max` or both.")
        return self


Bands = Annotated[tuple[Band, ...], Field(max_length=MAX_BANDS)]


class BandResult(Band):
    """A band, and how a design does in it."""

    margin: float = Field(description="The least room to a limit. Negative where it is broken.")
    met: bool = Field(description="The margin is larger than the error of what computed it.")


class WantedResonance(Value):
    """A resonance that is at `centre` to within a tenth of its own width."""

    centre: Bounded
    width: tuple[Positive, Positive] | None = Field(
        None, description="The least and the most of its full width at half maximum."
    )

    @model_validator(mode="after")
    def _check_width(self) -> Self:
        if self.width and self.width[0] >= self.width[1]:
            raise ValueError("Give `width` as [least, most], with room between them.")
        return self


class FoundResonance(Value):
    """A pole λ of the amplitudes, in the answer's `axis_unit`."""

    centre: float = Field(description="Re λ.")
    width: float = Field(description="2 |Im λ|: the full width at half maximum.")
    q: float = Field(description="The centre over the width.")
