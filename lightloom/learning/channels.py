"""How networks see responses: as channels that are smooth, and whose large changes are about 1.

A power is its own channel. A user's own number is centred, and divided by its span. A phase jumps
where it wraps, so it takes two channels: half its cosine and half its sine.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lightloom.models.cards import Scaling
from lightloom.models.spectral import SPREADS_PER_SPAN
from lightloom.problems.responses import Response
from lightloom.problems.values import Floats

MEASURED_ROWS = 10_000


class Channels:
    """Values (..., response, point) as (..., channel, point): powers, others, cosines, sines.

    `mean` and `spread`, (channel,), are those of the training rows.
    """

    def __init__(self, responses: Sequence[Response], scalings: Sequence[Scaling]) -> None:
        mean, spread = np.array([(each.mean, each.spread) for each in scalings]).T
        powers = [index for index, each in enumerate(responses) if each.is_power]
        others = [index for index, each in enumerate(responses) if each.span is None]
        self._phases = [index for index, each in enumerate(responses) if each.is_phase]
        self._linear = powers + others
        self.powers, self.count = len(powers), len(self._linear) + 2 * len(self._phases)
        self.spans = np.array(
            [each.span or SPREADS_PER_SPAN * spread[at] for at, each in enumerate(responses)]
        )
        self._offsets = np.append(np.zeros(self.powers), mean[others])[:, None]
        self._units = self.spans[self._linear, None]
        centred = self.count - self.powers
        self.mean = np.append(mean[powers], np.zeros(centred))
        self.spread = np.append(spread[powers], np.full(centred, 1 / SPREADS_PER_SPAN))

    def encode(self, values: Floats) -> Floats:
        linear = (values[..., self._linear, :] - self._offsets) / self._units
        radians = np.radians(values[..., self._phases, :])
        return np.concatenate([linear, np.cos(radians) / 2, np.sin(radians) / 2], -2)

    def decode(self, channels: Floats) -> Floats:
        if self.powers == self.count:  # The usual case, in a search's inner loop.
            return channels
        values = np.empty((*channels.shape[:-2], len(self.spans), channels.shape[-1]))
        linear, circular = np.split(channels, [len(self._linear)], -2)
        cosines, sines = np.split(circular, 2, -2)
        values[..., self._linear, :] = self._offsets + self._units * linear
        values[..., self._phases, :] = np.degrees(np.arctan2(sines, cosines))
        return values


def measure_scalings(responses: Sequence[Response], values: NDArray[np.float32]) -> list[Scaling]:
    """Return the scaling of each response, from training rows: (row, response, point).

    Powers share one. Its own would magnify the noise of a power that is always near 0.
    """
    # In double precision, since the squares of areas in m² underflow.
    some = values[:: 1 + len(values) // MEASURED_ROWS].astype(np.float64)
    powers = some[:, [each.is_power for each in responses]]
    groups = (powers if each.is_power else some[:, at] for at, each in enumerate(responses))
    return [Scaling(mean=float(each.mean()), spread=float(each.std()) or 1) for each in groups]
