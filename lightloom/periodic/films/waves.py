"""Stacks of uniform films, which need no mesh: the stack's recursion for one TM and one TE wave.

With the tangential fields E and G = −iH, a film of admittance q and phase δ = k_z t has

    E above = cos δ E + sin δ / q G,    G above = −q sin δ E + cos δ G.

That has no pole at a half-wave film, and is real where nothing is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.incidence import Incidence, normal_index
from lightloom.periodic.scattering import TM, Passage, Scattering
from lightloom.problems.values import Complexes, Floats

RESCALE_EVERY = 32  # Layers, so that the fields of a deep mirror cannot overflow.


class _Carried(NamedTuple):
    fields: list[tuple[Tensor, Tensor]]  # (E, G) at each face
    scales: list[Tensor | None]  # The factor that each film put on them
    log_scale: Tensor  # The part of all those that only guards against overflow


@dataclass(frozen=True)
class FilmWave:
    """One component of the light in one passage. Tensors broadcast to (designs, points)."""

    kz_per_nm: Sequence[Tensor]  # In each film
    admittance: Sequence[Tensor]
    thickness_nm: Tensor  # (film, designs, 1)
    entry: Tensor  # The admittances of the half spaces
    exit: Tensor

    @cached_property
    def _steps(self) -> list[tuple[Tensor, Tensor, Tensor, Tensor | None]]:
        """Each film's matrix, divided by its growth exp(Im δ), and the inverse of that growth."""
        steps = []
        for kz, q, thickness_nm in zip(
            self.kz_per_nm, self.admittance, self.thickness_nm, strict=True
        ):
            phase, damping = kz.real * thickness_nm, None
            cos, sin = phase.cos(), phase.sin()
            if kz.is_complex():
                damping = (-kz.imag * thickness_nm).exp()
                odd = -0.5 * torch.expm1(-2 * kz.imag * thickness_nm)
                even = 1 - odd
                cos, sin = (
                    torch.complex(cos * even, -sin * odd),
                    torch.complex(sin * even, cos * odd),
                )
            steps.append((cos, sin * q.reciprocal(), sin * -q, damping))
        return steps

    @cached_property
    def _rising(self) -> _Carried:
        """(E, G) at each face from the top down, and the scale that each film took out of them."""
        fields, scales, log_scale = _carry(self.exit, self._steps[::-1])
        return _Carried(fields[::-1], scales[::-1], log_scale)

    @cached_property
    def denominator(self) -> Tensor:
        """Twice the incident field."""
        e, g = self._rising.fields[0]
        return e + g * (1j / self.entry)

    @property
    def log_denominator(self) -> Complexes:
        """The logarithm of a smooth function whose complex zeros are the resonances."""
        return (self.denominator.log() - self._rising.log_scale).numpy()

    @cached_property
    def _gains(self) -> list[Tensor]:
        """What turns `_rising` into the fields under an incident E of 1, at each face."""
        gains = [2 / self.denominator]
        for scale in self._rising.scales:
            gains.append(gains[-1] if scale is None else gains[-1] * scale)
        return gains

    @property
    def reflected(self) -> Tensor:
        return self._rising.fields[0][0] * self._gains[0] - 1

    @property
    def transmitted(self) -> Tensor:
        return self._gains[-1]

    def field(self, face: int) -> tuple[Tensor, Tensor]:
        """Return E and G at a face."""
        e, g = self._rising.fields[face]
        return e * self._gains[face], g * self._gains[face]

    def slopes(self, *, of_reflected: bool, of_transmitted: bool) -> tuple[Tensor, Tensor]:
        """Return how both change with each film's thickness: (film, designs, points), or zeros.

        By reciprocity, a thicker film scatters the field v into the field w that comes back along
        the path of the outgoing light, in proportion to k_z (q E_v E_w + G_v G_w / q).
        """
        shape = (len(self._steps), *self.denominator.shape)
        reflected, transmitted = (torch.zeros(shape, dtype=torch.complex128) for _ in range(2))
        returning = _carry(self.entry, self._steps).fields if of_transmitted else []
        for film, (kz, q) in enumerate(zip(self.kz_per_nm, self.admittance, strict=True)):
            e, g = self._rising.fields[film]
            weighted_e, weighted_g = e * (kz * q), g * (kz / q)
            if of_reflected:
                factor = self._gains[film].square() * (0.5j / self.entry)
                torch.mul(torch.addcmul(weighted_e * e, weighted_g, g), factor, out=reflected[film])
            if of_transmitted:
                e_back, g_back = returning[film]  # Its G points the other way.
                overlap = weighted_e * e_back - weighted_g * g_back
                transmitted[film] = (
                    overlap * self.transmitted / torch.addcmul(e_back * g, g_back, e)
                )
        return reflected, transmitted


def _carry(
    admittance: Tensor, steps: Sequence[tuple[Tensor, Tensor, Tensor, Tensor | None]]
) -> _Carried:
    """Follow a wave that leaves into a half space back through the films, nearest first."""
    e, g = torch.ones_like(admittance), -1j * admittance
    fields, scales, log_scale = [(e, g)], [], torch.zeros(())
    for count, (cos, upper, lower, scale) in enumerate(steps, 1):
        cos = cos.to(e.dtype)
        e, g = torch.addcmul(cos * e, upper, g), torch.addcmul(cos * g, lower, e)
        if count % RESCALE_EVERY == 0:
            # One factor for all points of a design, so that the denominator stays smooth.
            size = (e.abs() + g.abs()).amax(-1, keepdim=True).reciprocal()
            e, g, scale = e * size, g * size, size if scale is None else scale * size
            log_scale = log_scale + size.log()
        fields.append((e, g))
        scales.append(scale)
    return _Carried(fields, scales, log_scale)


class Films:
    """One passage of a film stack, for designs of one shape (designs, 1)."""

    def __init__(
        self, passage: Passage, incidence: Incidence, media: Sequence[int], thickness_nm: Floats
    ) -> None:
        """`media` and `thickness_nm`, (layer, designs, 1), are those of all the layers."""
        self.passage, self.incidence = passage, incidence
        self._index = index = normal_index(incidence.eps, incidence.sine**2)
        rows = [media[layer] for layer in passage.layers]

        def each_film(values: Complexes) -> list[Tensor]:
            plain = {row: values[row] for row in rows}
            tensors = {
                row: torch.tensor(x if index[row].imag.any() else x.real)
                for row, x in plain.items()
            }
            return [tensors[row] for row in rows]

        kz_per_nm = each_film(index * incidence.k_per_nm)
        own_nm = torch.from_numpy(thickness_nm[list(passage.layers)])
        self.waves = [
            FilmWave(
                kz_per_nm,
                each_film(q),
                own_nm,
                *map(torch.tensor, q[[passage.entry, passage.exit]]),
            )
            for component in passage.components
            for q in [incidence.eps / index if component == TM else index]
        ]

    def scatter(self) -> Scattering:
        passage, count = self.passage, len(self.waves)
        scattering = self._by_component(
            [wave.reflected for wave in self.waves], [wave.transmitted for wave in self.waves]
        )
        shape = scattering.reflected.shape[3:]
        flux = np.zeros((len(passage.faces), count, count, *shape), dtype=complex)
        for column, (wave, component) in enumerate(
            zip(self.waves, passage.components, strict=True)
        ):
            for row, face in enumerate(passage.faces):
                e, g = wave.field(face)
                tangential = np.abs(self.tilt(passage.entry, component)) ** 2
                flux[row, column, column] = -(e.conj() * g).imag.numpy() * tangential
        return scattering._replace(flux=flux)

    def scatter_near(self, moves_nm: Floats, *, reflected: bool, transmitted: bool) -> Scattering:
        """Map changes of thickness, (layer, move, designs), to amplitudes (move, designs, points).

        They are right to first order, on the sides that are asked for.
        """
        moves = torch.from_numpy(moves_nm[list(self.passage.layers)]).permute(2, 1, 0)

        def moved(value: Tensor, slopes: Tensor, *, is_wanted: bool) -> Tensor:
            if not is_wanted:
                return value[None]
            parts = torch.view_as_real(slopes).flatten(-2).transpose(0, 1)
            change = torch.view_as_complex((moves @ parts).unflatten(-1, (-1, 2)))
            return change.transpose(0, 1).add_(value)

        back, on = [], []
        for wave in self.waves:
            slopes = wave.slopes(of_reflected=reflected, of_transmitted=transmitted)
            back.append(moved(wave.reflected, slopes[0], is_wanted=reflected))
            on.append(moved(wave.transmitted, slopes[1], is_wanted=transmitted))
        return self._by_component(back, on)

    def tilt(self, medium: int, component: int) -> Complexes | float:
        """Return the share of a wave's E that is tangential."""
        return self._index[medium] / np.sqrt(self.incidence.eps[medium]) if component == TM else 1.0

    def _by_component(self, reflected: list[Tensor], transmitted: list[Tensor]) -> Scattering:
        passage = self.passage
        back, on = (
            np.zeros((len(self.waves), 1, 2, *each[0].shape), dtype=complex)
            for each in (reflected, transmitted)
        )
        for column, component in enumerate(passage.components):
            ratio = self.tilt(passage.entry, component) / self.tilt(passage.exit, component)
            back[column, 0, component] = reflected[column].numpy()
            np.multiply(transmitted[column].numpy(), ratio, out=on[column, 0, component])
        return Scattering(back, on, back[:0], back[:0])
