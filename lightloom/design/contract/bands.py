"""Specifications as bands: a floor or a ceiling over part of the axis."""

from itertools import permutations
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from lightloom.problems.values import Bounded, Positive, Value

MAX_BANDS = 50


class Band(Value):
    """Limits that must hold from `start` to `end`, both included."""

    start: Positive
    end: Positive
    min: Bounded | None = None
    max: Bounded | None = None
    response: str | None = Field(None, description="Its name, if the problem has several.")

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        limits = [limit for limit in (self.min, self.max) if limit is not None]
        if not limits:
            raise ValueError("Give the band a `min`, a `max` or both.")
        if limits[0] > limits[-1]:
            raise ValueError(f"`min` ({self.min:g}) is above `max` ({self.max:g}). Swap them.")
        return self

    @property
    def span(self) -> tuple[float, float]:
        return min(self.start, self.end), max(self.start, self.end)


def _check_agreement(bands: tuple[Band, ...]) -> tuple[Band, ...]:
    for (i, floor), (j, ceiling) in permutations(enumerate(bands), 2):
        low, high = max(floor.span[0], ceiling.span[0]), min(floor.span[1], ceiling.span[1])
        if (
            floor.min is None
            or ceiling.max is None
            or low > high
            or floor.response != ceiling.response
        ):
            continue
        if floor.min > ceiling.max:
            raise ValueError(
                f"bands[{i}] needs at least {floor.min:g} and bands[{j}] at most {ceiling.max:g}, "
                f"both from {low:g} to {high:g}. Leave a gap between them."
            )
    return bands


Bands = Annotated[tuple[Band, ...], Field(max_length=MAX_BANDS), AfterValidator(_check_agreement)]


class BandResult(Band):
    """A band, and how a design does in it."""

    margin: float = Field(description="The least room to a limit. Negative where it is broken.")
    met: bool
