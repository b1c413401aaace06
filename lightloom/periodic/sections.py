"""What the stack code needs of a cross-section's basis, be it a grating's or a cell's.

All layers share one basis: the waves of a uniform film, found on one mesh. A TM wave is ∇φ / κ for
a scalar wave φ, and a TE wave has no divergence. Each is scaled so that the mean of |wave|² over
the whole cell is 1, also when mirrors let it be found on a part. Positions are the problem's own.
Leading dimensions, written `...`, broadcast against (designs, points).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.geometry import Pattern, Slab
from lightloom.problems.values import Floats

# On the mirrors x = constant and y = constant. Tangential E is 0 on an electric wall, so light with
# E along x has ("electric", "magnetic"). None leaves that direction periodic, with Bloch's phase.
Wall = Literal["electric", "magnetic"] | None
Walls = tuple[Wall, Wall]
SMALL_MATRIX = 64


@dataclass(frozen=True)
class FieldScales:
    """How fast the field can vary in each medium, at the worst of the wavelengths."""

    oscillation_per_nm: tuple[float, ...]  # k √Re ε, and at least k
    skin_depth_nm: tuple[float, ...]  # 1 / (k √|ε|)
    is_metal: tuple[bool, ...]  # Re ε is negative somewhere.


class Modes(NamedTuple):
    """A layer's field is e = W exp(±γz), with a mode in each column of W, and df/dz = Q e."""

    decay: Tensor  # (..., n): γ, with Re γ ≥ 0
    inverse: Tensor  # (..., n, n): W⁻¹
    flux: Tensor  # Q W, with each column divided by its `scale`. Both matrices may be real.
    scale: Tensor | float = 1.0


class Samples(NamedTuple):
    """Each wave's values at some places in the plane."""

    transverse: Tensor  # (places, 2, n)
    curl: Tensor  # (places, n): ∂x e_y − ∂y e_x
    scalar: Tensor  # (places, TM waves): φ


class Basis(ABC):
    """The film waves for some in-plane wavevectors, the TM ones first.

    Each TM wave goes with one scalar wave. At normal incidence the uniform fields have κ = 0: if
    the constant φ is allowed, one of them counts as its TM wave, and otherwise they are TE.
    """

    kappa: Tensor  # (..., n), in 1/nm. The stack code gives the resolved orders their exact value.
    tm_count: int

    @abstractmethod
    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        """Map K, (..., orders, 2), to the means of conj(wave) exp(iK·r): (..., orders, 2, n).

        The 2 is the wave's x and y component.
        """

    @abstractmethod
    def modes(self, pattern: Pattern, eps: Tensor, k_per_nm: Tensor) -> Modes:
        """Return a patterned layer's modes, given ε of each medium, (..., media)."""


class Waves(Basis):
    """A basis that knows its waves everywhere. Any pattern's modes and fields follow from that."""

    @abstractmethod
    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        """Map ε of each medium, (..., media), to M_ε, (..., n, n), and N_ε, (..., TM, TM).

        They are the means of ε conj(wave) · wave and of ε conj(φ) φ, and may be real.
        """

    @abstractmethod
    def sample(self, places_nm: Floats) -> Samples:
        """Return the waves of the only wavevector at (places, 2), in or outside the first cell."""

    def modes(self, pattern: Pattern, eps: Tensor, k_per_nm: Tensor) -> Modes:
        """Return a patterned layer's modes, from P Q = Q + G N_ε⁻¹ Gᴴ M_ε and Q = C − k² M_ε.

        G is κ on the TM waves, and C is κ² on the TE waves.
        """
        tm, (transverse, axial) = self.tm_count, self.masses(pattern, eps)
        q = -(k_per_nm**2)[..., None, None] * transverse
        q.diagonal(dim1=-2, dim2=-1)[..., tm:] += self.kappa[..., tm:] ** 2
        gradient, pq = self.kappa[..., :tm, None], q.clone()
        pq[..., :tm, :] += gradient * solve(axial, gradient * transverse[..., :tm, :])
        squares, shapes = torch.linalg.eig(pq)
        inverse = torch.linalg.inv_ex(shapes)[0]
        return Modes(squares.sqrt(), inverse, q.to(shapes.dtype) @ shapes)


class Section(Protocol):
    """One design's mesh."""

    @property
    def slabs(self) -> tuple[Slab, ...]:
        """From the top down, with upright walls. Their patterns are those that `Waves` takes."""

    @property
    def mirrors(self) -> tuple[bool, bool]:
        """Whether it can use a mirror x = constant, and one y = constant."""

    def size(self, walls: Walls) -> int:
        """Return about how many waves there are, without finding them."""

    def waves(self, wavevector: Tensor, walls: Walls) -> Basis:
        """Return the waves for the incident in-plane wavevectors, (..., 2), in 1/nm.

        At normal incidence there is just one, and the waves serve every wavelength.
        """


def solve(matrix: Tensor, right: Tensor) -> Tensor:
    """Return matrix⁻¹ right."""
    if matrix.shape[-1] <= SMALL_MATRIX:  # Torch spends longer around each small solve than NumPy.
        return torch.from_numpy(np.linalg.solve(matrix.numpy(force=True), right.numpy(force=True)))
    solution: Tensor = torch.linalg.solve_ex(matrix, right)[0]
    return solution
