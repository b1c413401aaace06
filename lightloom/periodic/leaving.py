"""The light that leaves a stack, given what each run of coherent layers does to it.

Inside an incoherent layer, powers of different orders and of successive round trips add. The two
components of one order keep their phase, so each order has a 2 × 2 coherency matrix J = ⟨A Aᴴ⟩.
A side is 0 for reflected light, and 1 for transmitted. An axis weights the two components.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lightloom.periodic.beams import Jones
from lightloom.periodic.scattering import Passage, Scattering
from lightloom.problems.values import Complexes, Floats

LEAK = (
    1e-13  # Light that is trapped by total reflection would make the sum of round trips singular.
)


def _weighted_sum(weights: Sequence[Any], terms: Sequence[Complexes] | Complexes) -> Complexes:
    """Most weights are plain 0 or 1, and then cost nothing."""
    parts = [
        term if np.isscalar(weight) and weight == 1 else weight * term
        for weight, term in zip(weights, terms, strict=True)
        if not np.isscalar(weight) or weight != 0
    ]
    return np.asarray(sum(parts[1:], parts[0]))


class Coherent:
    """One run of layers, under one polarization."""

    def __init__(self, scattering: Scattering, passage: Passage, incident: Jones) -> None:
        self._scattering, self._faces = scattering, passage.faces
        self._inputs = [incident[component] for component in passage.components]
        self.mixes_components = len(scattering.inside) > 0

    def amplitude(self, side: int, axis: Sequence[Any]) -> Complexes:
        """Return (order, ...)."""
        leaving = _weighted_sum(self._inputs, self._scattering[side])
        return _weighted_sum(axis, leaving.swapaxes(0, 1))

    def intensity(self, side: int, axis: Sequence[Any]) -> Floats:
        amplitude = self.amplitude(side, axis)
        return np.asarray(amplitude.real**2 + amplitude.imag**2)

    def flux(self, run: int, face: int) -> Floats:
        form, inputs = self._scattering.flux[self._faces.index(face)], np.array(self._inputs)
        return np.asarray(np.einsum("a,ab...,b->...", inputs.conj(), form, inputs).real)


class Incoherent:
    """Several runs, with incoherent layers between them. The J of all orders are one column."""

    mixes_components = True

    def __init__(
        self,
        passes: Sequence[Scattering],
        passages: Sequence[Passage],
        surviving: Sequence[Floats],
        incident: Jones,
    ) -> None:
        """`surviving` has the share of each order's power that gets across each such layer."""
        self._passes, self._passages = passes, passages
        inner = passages[1].components
        carried = len(passes[1].reflected) // len(inner)

        def onward(index: int, side: int, layer: int) -> Complexes:
            """Map the J that enters a passage to the J that arrives at a layer's other face."""
            left = np.moveaxis(surviving[layer][:carried], 0, -1).repeat(len(inner) ** 2, -1)
            amplitudes = passes[index][side][:, :carried][:, :, inner]
            return (1 - LEAK) * left[..., None] * _mueller(amplitudes, passages[index])

        # From the far side up: what comes back to a run for each J that it sends on, and so what
        # reaches the next run for each J that enters this one.
        count = len(surviving)
        echoes, transfers = [onward(2 * count, 0, count - 1)], list[Complexes]()
        for run in reversed(range(count)):
            loop = onward(2 * run + 1, 0, run) @ echoes[0]
            transfers.insert(0, _sum_round_trips(loop, onward(2 * run, 1, run)))
            if run:
                returned = onward(2 * run + 1, 1, run - 1) @ echoes[0] @ transfers[0]
                echoes.insert(0, onward(2 * run, 0, run - 1) + returned)
        inputs = np.array([incident[component] for component in passages[0].components])
        self._entering = [np.outer(inputs, inputs.conj()).reshape(-1, 1)]
        for transfer, echo in zip(transfers, echoes, strict=True):
            forwards = transfer @ self._entering[-1]
            self._entering += [echo @ forwards, forwards]

    def intensity(self, side: int, axis: Sequence[Any]) -> Floats:
        total = np.zeros(())
        for index, own_side in [(-1, 1)] if side else [(0, 0), (1, 1)]:
            along = _weighted_sum(axis, np.moveaxis(self._passes[index][own_side], 2, 0))
            leaving = _mueller(along[:, :, None], self._passages[index]) @ self._entering[index]
            total = total + np.moveaxis(leaving[..., 0].real, -1, 0)
        return total

    def flux(self, run: int, face: int) -> Floats:
        row, total = self._passages[2 * run].faces.index(face), np.zeros(())
        for index, sign in zip(range(2 * run, len(self._passes)), (1, -1), strict=False):
            form, size = self._passes[index].flux[row], len(self._passages[index].components)
            form = form.reshape(len(form) // size, size, len(form) // size, size, *form.shape[2:])
            entering = self._entering[index][..., 0]
            coherency = entering.reshape(*entering.shape[:-1], -1, size, size)
            total = total + sign * np.einsum("oaob...,...oba->...", form, coherency).real
        return total


def _mueller(amplitudes: Complexes, passage: Passage) -> Complexes:
    """Map amplitudes, (input, order, component, ...), to the matrix that takes J to J."""
    size, (_, orders, components, *shape) = len(passage.components), amplitudes.shape
    split = amplitudes.reshape(-1, size, orders, components, *shape)
    matrix = np.einsum("iaoc...,ibod...->...ocdiab", split, split.conj())
    return np.asarray(matrix.reshape(*shape, orders * components**2, -1))


def _sum_round_trips(loop: Complexes, first: Complexes) -> Complexes:
    size = loop.shape[-1]
    return np.asarray(
        first / (1 - loop) if size == 1 else np.linalg.solve(np.eye(size) - loop, first)
    )
