"""Carry light through a stack of layers, in the waves of a uniform film.

In a layer the tangential field e and its flux f obey de/dz = P f and df/dz = Q e. The admittance Y,
with f = Y e, is carried from the far side up to the light, and then the field is carried back down.
Y stays diagonal until it meets the first pattern. Everything has the leading shape (..., points).
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.periodic.geometry import Pattern
from lightloom.periodic.sections import Basis, Modes, solve

MIN_THICKNESS_NM = 1e-6
RESOLVED = (
    0.01  # A wave is an order's if their κ differ by less than this share of an order's step.
)


class Slice(NamedTuple):
    pattern: Pattern
    thickness_nm: Tensor


class Face(NamedTuple):
    """The field at a face between slices, and its flux if that was asked for: (..., n, inputs)."""

    field: Tensor
    flux: Tensor | None


@dataclass(frozen=True)
class Stack:
    """The media of a structure, in one set of film waves."""

    waves: Basis
    kappa: Tensor  # (..., n), exact for the orders that the mesh resolves
    k_per_nm: Tensor
    eps: Tensor  # (..., media)

    def decay(self, medium: int) -> Tensor:
        """Return γ of each wave in a uniform medium. It is −i k_z for one that travels."""
        kz = ((self.k_per_nm**2 * self.eps[..., medium])[..., None] - self.kappa**2).sqrt()
        # Round-off must not turn a wave that decays into one that grows.
        return torch.complex(kz.imag.abs(), -kz.real)

    def admittance(self, medium: int, decay: Tensor) -> Tensor:
        """Return Y of the waves that leave into a medium: −k² ε / γ in TM, and γ in TE."""
        tm, k2_eps = self.waves.tm_count, (self.k_per_nm**2 * self.eps[..., medium])[..., None]
        return torch.cat([-k2_eps / decay[..., :tm], decay[..., tm:]], -1)

    def tilt(self, medium: int, decay: Tensor) -> Tensor:
        """Return the share of each wave's E that is tangential: cos θ in TM, and 1 in TE."""
        cosine = 1j * decay / (self.k_per_nm * self.eps[..., medium].sqrt())[..., None]
        cosine[..., self.waves.tm_count :] = 1
        return cosine

    def modes(self, pattern: Pattern) -> Modes:
        stop_if_cancelled()
        return self.waves.modes(pattern, self.eps, self.k_per_nm)

    def faces(
        self,
        incident: Tensor,
        above: Tensor,
        slices: Sequence[Slice],
        below: Tensor,
        with_flux: Sequence[int] = (),
    ) -> list[Face]:
        """Return each face from the top down, given the incident field and both half spaces' Y."""
        admittance, is_diagonal = below, True
        kept = {len(slices): below}
        transfers: list[tuple[Tensor, bool]] = []
        uses, known = Counter(each.pattern for each in slices), dict[Pattern, Modes]()
        for index, (pattern, thickness_nm) in reversed(list(enumerate(slices))):
            thickness_nm = thickness_nm.clamp(min=MIN_THICKNESS_NM)[..., None]
            if pattern.inclusions:
                modes = known.pop(pattern, None) or self.modes(pattern)
                uses[pattern] -= 1
                if uses[pattern]:
                    known[pattern] = modes
                own, across = _faces_of(modes, thickness_nm)
                total = (torch.diag_embed(admittance) if is_diagonal else admittance) + own
                transfer, is_diagonal = solve(total, across), False
                admittance = own - across @ transfer
            else:
                decay = self.decay(pattern.background)
                film = self.admittance(pattern.background, decay)
                own, across = (film * each for each in coth_and_csch(decay * thickness_nm))
                if is_diagonal:
                    transfer = across / (admittance + own)
                    admittance = own - across * transfer
                else:
                    own = torch.diag_embed(own)
                    transfer = torch.linalg.inv_ex(admittance + own)[0] * across[..., None, :]
                    admittance = own - across[..., None] * transfer
            transfers.append((transfer, is_diagonal))
            if index in with_flux:
                kept[index] = admittance

        source = 2 * above[..., None] * incident
        if is_diagonal:
            fields = [source / (admittance + above)[..., None]]
        else:
            fields = [solve(admittance + torch.diag_embed(above), source)]
        are_diagonal = [flag for _, flag in reversed(transfers)] + [True]
        for transfer, flag in reversed(transfers):
            fields.append(_times(transfer, fields[-1], is_diagonal=flag))
        return [
            Face(field, _times(kept[j], field, is_diagonal=flag) if j in with_flux else None)
            for j, field, flag in zip(itertools.count(), fields, are_diagonal)
        ]


def exact_kappa(
    kappa: Tensor, overlaps: Tensor, wavevectors: Tensor, step_per_nm: Tensor
) -> Tensor:
    """Give each wave that resolves an order that order's own κ.

    At a Rayleigh anomaly the error in κ would enter under a square root.
    """
    order = torch.view_as_real(overlaps).square().sum((-1, -3)).argmax(-2)
    exact = wavevectors.norm(dim=-1).expand(*order.shape[:-1], -1).gather(-1, order)
    return torch.where((kappa - exact).abs() < RESOLVED * step_per_nm[..., None], exact, kappa)


def power_form(field: Tensor, flux: Tensor) -> Tensor:
    """Return the matrix F for which the inputs a send the power aᴴ F a downwards, times k."""
    product = field.mH @ flux
    return 0.5j * (product - product.mH)


def mixture(fields: Sequence[Tensor]) -> Tensor:
    """Add fields with phases that follow no pattern, so that no mode's cancel."""
    phases = (complex(math.cos(2.4 * j * j), math.sin(2.4 * j * j)) for j in itertools.count())
    total = sum(
        (field * phase for field, phase in zip(fields, phases, strict=False)), 0 * fields[0]
    )
    return total / math.sqrt(len(fields))


def coth_and_csch(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return coth x and 1 / sinh x, in a form that cannot overflow for Re x ≥ 0."""
    less_one = torch.expm1(-x)
    damping = less_one + 1
    scale = (-less_one * (less_one + 2)).reciprocal()
    return scale * (1 + damping * damping), 2 * scale * damping


def _faces_of(modes: Modes, thickness_nm: Tensor) -> Iterator[Tensor]:
    """Yield the flux at one face of a patterned layer, from the field at that and at the other.

    They are Q W (coth γt / γ) W⁻¹ and Q W (1 / (γ sinh γt)) W⁻¹, which are real if γ² and W are.
    """
    scale = modes.scale / modes.decay
    for each in coth_and_csch(modes.decay * thickness_nm):
        weights = (each * scale)[..., None]
        weights = weights if modes.inverse.is_complex() else weights.real
        yield (modes.flux @ (modes.inverse * weights)).to(torch.complex128)


def _times(matrix: Tensor, field: Tensor, *, is_diagonal: bool) -> Tensor:
    return matrix[..., None] * field if is_diagonal else matrix @ field
