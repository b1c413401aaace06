"""Light a meshed structure: split the light by symmetry, launch it, and read the orders."""

import itertools
import math
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.geometry import Vector
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.scattering import TM, Passage, Scattering
from lightloom.periodic.sections import Basis, Section, Walls
from lightloom.periodic.stack import Slice, Stack, exact_kappa, mixture, power_form
from lightloom.problems.values import Complexes, Floats, Indices

# Round numbers can put a half-wave layer or a Rayleigh anomaly exactly on a pole of an admittance.
# Light that is bluer by this share misses it, and unlike a trace of loss this conserves energy.
DETUNING = 1e-10
LEAST_SINE = 1e-7


def sectors(
    mirrors: Iterable[bool], incidence: Incidence, components: Sequence[int]
) -> list[Walls]:
    """Return the classes of symmetry that the light excites. Each is solved by itself."""
    has_x, has_y = (
        has_mirror and not np.any(incidence.sine * along)
        for has_mirror, along in zip(mirrors, incidence.azimuth, strict=True)
    )
    by_direction: list[Walls] = [("electric", "magnetic"), ("magnetic", "electric")]
    excited = (
        (x_wall if has_x else None, y_wall if has_y else None)
        for axis, (x_wall, y_wall) in enumerate(by_direction)
        if any(incidence.azimuth[axis if each == TM else 1 - axis].any() for each in components)
    )
    return list(dict.fromkeys(excited))


@dataclass(frozen=True)
class Meshed:
    """Designs on meshes of one topology, with the leading shape (mesh, design on it, points)."""

    section: Section
    cell_nm: tuple[Vector, Vector]
    thickness_nm: Floats  # (slab, mesh, design, 1)
    orders: Indices  # (order, 2): those that are read
    carried: int  # So many of the first of them can cross an incoherent layer.
    _upright_waves: dict[Walls, Basis] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def sectors(self, incidence: Incidence, components: Sequence[int]) -> list[Walls]:
        """Light that comes back from an incoherent layer in other orders has no symmetry."""
        reached = self.orders[: self.carried].any(0)
        return sectors(np.array(self.section.mirrors) & ~reached, incidence, components)

    def stack(self, incidence: Incidence, walls: Walls) -> tuple[Stack, Tensor]:
        """Return the media in one sector, and its overlaps with the orders: (..., order, 2, n)."""
        k_per_nm = incidence.k_per_nm * (1 + DETUNING)
        cos, sin = incidence.azimuth
        (width_nm, _), (shear_nm, height_nm) = self.cell_nm
        m, n = self.orders.T.reshape(2, -1, 1, 1, 1) * 2 * math.pi
        is_tilted = incidence.sine.any() or self.carried > 1
        # A basis for normal light may leave out what only other orders could excite.
        sine = incidence.sine if incidence.sine.any() else LEAST_SINE
        along = k_per_nm * sine if is_tilted else np.zeros((1, 1, 1))
        x, y = along * cos + m / width_nm, along * sin + (n - m * shear_nm / width_nm) / height_nm
        wavevectors = torch.tensor(np.stack(np.broadcast_arrays(x, y), -1)).movedim(0, -2)
        if is_tilted:
            waves = self.section.waves(wavevectors[..., 0, :], walls)
        else:
            with self._lock:
                if walls not in self._upright_waves:
                    self._upright_waves[walls] = self.section.waves(
                        torch.zeros(1, 2).double(), walls
                    )
                waves = self._upright_waves[walls]
        overlaps = waves.plane_waves(wavevectors).to(torch.complex128)
        step_per_nm = torch.tensor(2 * math.pi / np.maximum(width_nm, height_nm))
        kappa = exact_kappa(waves.kappa, overlaps, wavevectors, step_per_nm)
        turn = torch.tensor(np.array([[cos, sin], [-sin, cos]]) + 0j).movedim((0, 1), (-2, -1))
        eps = torch.tensor(incidence.eps).movedim(0, -1)
        return Stack(waves, kappa, torch.tensor(k_per_nm), eps), turn[..., None, :, :] @ overlaps

    def slices(self, passage: Passage) -> tuple[list[Slice], list[int]]:
        """Return the slices as the light meets them, and how many lie before each face."""
        slabs, own = self.section.slabs, set(passage.layers)
        rows = [row for row, x in enumerate(slabs) if x.layer in own][
            :: -1 if passage.is_upwards else 1
        ]
        counts = Counter(slabs[row].layer for row in rows)
        starts = itertools.accumulate([0, *(counts[layer] for layer in passage.layers), 0])
        thickness_nm = torch.tensor(self.thickness_nm)
        return [Slice(slabs[row].pattern, thickness_nm[row]) for row in rows], list(starts)

    def scatter(self, incidence: Incidence, passages: Sequence[Passage]) -> list[Scattering]:
        """Return what each passage does to the light."""
        components = {each for passage in passages for each in passage.components}
        with torch.inference_mode():
            stacks = [self.stack(incidence, x) for x in self.sectors(incidence, list(components))]
            parts = [[self._scatter(*each, passage) for each in stacks] for passage in passages]
        return [Scattering(*map(sum, zip(*each, strict=True))) for each in parts]  # type: ignore[arg-type]

    def _scatter(self, stack: Stack, overlaps: Tensor, passage: Passage) -> Scattering:
        slices, starts = self.slices(passage)
        near, far = stack.decay(passage.entry), stack.decay(passage.exit)
        near_tilt, far_tilt = stack.tilt(passage.entry, near), stack.tilt(passage.exit, far)
        inputs = overlaps[..., : self.carried if passage.takes_all_orders else 1, :, :]
        incident = inputs[..., passage.components, :].flatten(-3, -2).mT * near_tilt[..., None]
        faces = stack.faces(
            incident,
            stack.admittance(passage.entry, near),
            slices,
            stack.admittance(passage.exit, far),
            [starts[face] for face in passage.faces],
        )

        def by_order(coefficients: Tensor) -> Complexes:
            amplitudes = overlaps.flatten(-3, -2).conj() @ coefficients
            return np.asarray(
                amplitudes.unflatten(-2, (-1, 2)).movedim((-1, -3, -2), (0, 1, 2)).numpy()
            )

        shape = faces[0].field.shape
        forms = np.empty((len(passage.faces), shape[-1], shape[-1], *shape[:-2]), dtype=complex)
        for row, face in enumerate(passage.faces):
            field, flux = faces[starts[face]]
            assert flux is not None
            left = (-far * passage.depth_nm * (face > len(passage.layers))).exp()[..., None]
            form = power_form(field * left, flux * left) / stack.k_per_nm[..., None, None]
            forms[row] = form.movedim((-2, -1), (0, 1)).numpy()
        return Scattering(
            reflected=by_order((faces[0].field - incident) / near_tilt[..., None]),
            transmitted=by_order(faces[-1].field / far_tilt[..., None]),
            flux=forms,
            inside=by_order(mixture([each.field for each in faces])),
        )
