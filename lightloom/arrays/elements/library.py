"""Polarizabilities between the sizes of a library, by a cubic spline.

Away from a resonance the spline is of K = α (1 + iγα)⁻¹, which is α without its radiation damping.
K is Hermitian for a lossless element, so the elements in between are lossless too. At a resonance
K has a pole, and there the spline is of α itself.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from lightloom.problems.elements import ENTRY_PLACES, Entry, Library
from lightloom.problems.values import Complexes, Floats

NEAR_RESONANCE = 0.6  # Of γ |α|, which is 1 at a lossless one.
NEGLIGIBLE = 1e-10  # Of a library's largest entry.


def damping_per_um3(wavelength_um: float) -> float:
    """Return γ = k³ / 6π. A lossless dipole has Im(1 / α) = −γ."""
    return (2 * math.pi / wavelength_um) ** 3 / (6 * math.pi)


def damped(static_um3: Complexes, damping: float) -> Complexes:
    """Return tensors, (..., 6, 6), with radiation damping added. A negative one removes it."""
    return np.asarray(np.linalg.solve(np.eye(6) - 1j * damping * static_um3, static_um3))


def gain_um3(alpha_um3: Complexes, wavelength_um: float) -> Floats:
    """Return by how much each tensor can radiate more than it takes. A passive one has 0."""
    adjoint = alpha_um3.conj().mT
    loss = (alpha_um3 - adjoint) / 2j - damping_per_um3(wavelength_um) * adjoint @ alpha_um3
    return np.asarray(np.maximum(-np.linalg.eigvalsh(loss)[..., 0], 0))


def entries_of(alpha_um3: Complexes) -> tuple[Entry, ...]:
    """Return the entries of tensors, (..., 6, 6), that are more than round-off."""
    flat, floor = alpha_um3.reshape(-1, 6, 6), NEGLIGIBLE * np.abs(alpha_um3).max()
    return tuple(
        Entry(name=name, real_um3=values.real.tolist(), imag_um3=values.imag.tolist())
        for name, (row, column) in ENTRY_PLACES.items()
        if np.abs(values := flat[:, row, column]).max() > floor
    )


def tensors_of(library: Library) -> Complexes:
    """Return the library's own tensors, with shape (*sizes, 6, 6)."""
    alpha_um3 = np.zeros((len(library.entries[0].real_um3), 6, 6), dtype=np.complex128)
    for entry in library.entries:
        row, column = ENTRY_PLACES[entry.name]
        alpha_um3[:, row, column] = np.array(entry.real_um3) + 1j * np.array(entry.imag_um3)
    return alpha_um3.reshape(*map(len, library.sizes), 6, 6)


class Spline:
    """It gives diagonals if the tensors, (*sizes, 6, 6), are diagonal."""

    def __init__(
        self, sizes: Sequence[Sequence[float]], alpha_um3: Complexes, wavelength_um: float
    ) -> None:
        from scipy.interpolate import NdBSpline, make_interp_spline  # It takes half a second.

        self._damping = damping_per_um3(wavelength_um)
        if self._damping * np.linalg.norm(alpha_um3, 2, (-2, -1)).max() > NEAR_RESONANCE:
            self._damping = 0.0
        self._is_diagonal = not (alpha_um3 * (1 - np.eye(6))).any()
        values, knots = damped(alpha_um3, -self._damping), []
        values = values.diagonal(0, -2, -1) if self._is_diagonal else values
        degrees = tuple(min(len(axis) - 1, 3) for axis in sizes)
        for index, (axis, degree) in enumerate(zip(sizes, degrees, strict=True)):
            along = make_interp_spline(axis, values, degree, axis=index)
            values = np.moveaxis(along.c, 0, index)
            knots.append(along.t)
        self._spline = NdBSpline(tuple(knots), values, degrees)

    def __call__(self, sizes: Tensor) -> Tensor:
        """Map sizes (..., C) to (..., 6) or (..., 6, 6). A first size of 0 gives 0."""
        is_there, points = sizes[..., 0] > 0, sizes.numpy(force=True)
        static = torch.from_numpy(self._spline(points)).to(sizes.device)
        each = (..., None) if self._is_diagonal else (..., None, None)
        if sizes.requires_grad:  # These terms are 0, but carry the spline's slopes.
            steps = (sizes - sizes.detach()).unbind(-1)
            for step, orders in zip(steps, np.eye(len(steps), dtype=int), strict=True):
                slope = torch.from_numpy(self._spline(points, nu=orders)).to(sizes.device)
                static = static + step[each] * slope
        static = static * is_there[each]
        if self._is_diagonal:
            return static / (1 - 1j * self._damping * static)
        identity = torch.eye(6, device=sizes.device)
        alpha_um3: Tensor = torch.linalg.solve(identity - 1j * self._damping * static, static)
        return alpha_um3


@lru_cache(maxsize=16)
def spline_of(library: Library) -> Spline:
    return Spline(library.sizes, tensors_of(library), library.wavelength_um)


def interpolation_error(library: Library) -> float:
    """Estimate the spline's worst error, over the largest tensor, by leaving sizes out."""
    alpha_um3, worst = tensors_of(library), 0.0
    for index, axis in enumerate(library.sizes):
        inner = range(1, len(axis) - 1)
        for left_out in (inner[::2], inner[1::2]):
            if not left_out:
                continue
            kept, missed = list(library.sizes), list(library.sizes)
            kept[index] = tuple(np.delete(axis, left_out))
            missed[index] = tuple(np.take(axis, left_out))
            spline = Spline(kept, np.delete(alpha_um3, left_out, index), library.wavelength_um)
            guess = spline(torch.tensor(np.stack(np.meshgrid(*missed, indexing="ij"), -1)))
            guess = guess if guess.ndim == alpha_um3.ndim else guess.diag_embed()
            error = np.abs(guess.numpy() - alpha_um3.take(left_out, index)).max()
            # Leaving out doubles the step, and a cubic's error grows at least fourfold with that.
            worst = max(worst, error / 4)
    return float(worst / np.abs(alpha_um3).max())
