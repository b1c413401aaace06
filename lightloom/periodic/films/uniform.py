"""The cross-section of a film stack: one TM and one TE plane wave, and no mesh."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lightloom.periodic.geometry import Pattern, Slab
from lightloom.periodic.sections import Samples, Walls, Waves
from lightloom.problems.values import Floats


@dataclass(frozen=True)
class Uniform:
    slabs: tuple[Slab, ...]
    mirrors: tuple[bool, bool] = (False, False)

    def size(self, walls: Walls) -> int:
        return 2

    def waves(self, wavevector: Tensor, walls: Walls) -> Waves:
        return _PlaneWaves(wavevector.ravel())


class _PlaneWaves(Waves):
    """Those of a single wavevector."""

    tm_count = 1

    def __init__(self, wavevector: Tensor) -> None:
        self._wavevector, self.kappa = wavevector, wavevector.norm().expand(2)
        angle = torch.atan2(wavevector[1], wavevector[0])
        self._vectors = 1j * torch.tensor([[angle.cos(), -angle.sin()], [angle.sin(), angle.cos()]])

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        return -self._vectors.expand(*wavevectors.shape, 2)

    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        own = eps[..., pattern.background, None, None]
        return own * torch.eye(2), own

    def sample(self, places_nm: Floats) -> Samples:
        scalar = (1j * (torch.tensor(places_nm) @ self._wavevector)).exp()[:, None]
        curl = -scalar * self.kappa * torch.tensor([0, 1])
        return Samples(scalar[..., None] * self._vectors, curl, scalar)
