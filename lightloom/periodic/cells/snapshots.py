"""A cell's fields at many depths, under the few lights that stand for a whole band."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.cells.assembly import Matrix
from lightloom.periodic.cells.waves import CellWaves
from lightloom.periodic.geometry import MIN_FEATURE_NM, Pattern, Slab
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.sections import Modes, solve
from lightloom.periodic.stack import Slice, Stack, mixture
from lightloom.problems.values import Complexes, Floats

WIDEST_BAND = 1.8  # The ratio of wavelengths that one probe serves
WIDEST_TILT = 2.0  # The same for the change in Bloch's phase across a cell, in radians
DEPTHS = 5  # So many are read from each face of a slice, in geometric steps.


class Probe(NamedTuple):
    k_per_nm: float
    eps: Complexes
    wavevector_per_nm: complex


def _probes(incidence: Incidence, unit_nm: float, offset: float) -> list[Probe]:
    """Return one from each equal part of the light's range, `offset` of the way through it."""
    k, sine, cos, sin, *eps = (
        each.ravel()
        for each in np.broadcast_arrays(
            incidence.k_per_nm, incidence.sine, *incidence.azimuth, *incidence.eps
        )
    )
    along, order = k * sine, np.lexsort((sine, k))
    steps = np.maximum(
        np.diff(np.log(k[order])) / math.log(WIDEST_BAND),
        abs(np.diff(along[order])) * unit_nm / WIDEST_TILT,
    )
    place = np.cumsum([0, *steps])
    count = max(math.ceil(place[-1]), 1)
    wanted = (np.arange(count) + offset) * place[-1] / count
    chosen = np.unique(order[abs(place[:, None] - wanted).argmin(0)])
    return [
        Probe(k[i], np.array([each[i] for each in eps], complex), along[i] * (cos[i] + 1j * sin[i]))
        for i in chosen
    ]


@dataclass(frozen=True)
class Lighting:
    slices: Sequence[Slice]  # In the order in which the light meets them, half spaces included
    probes: Sequence[Probe]
    smooth_per_nm: float  # Waves with a smaller κ can travel or be guided, or nearly so.
    is_tilted: bool

    @staticmethod
    def of(
        incidence: Incidence, slabs: Sequence[Slab], unit_nm: float, offset: float
    ) -> "Lighting":
        slices = [
            Slice(slab.pattern, torch.tensor(slab.thickness_nm, dtype=torch.float64))
            for slab in slabs
            if slab.thickness_nm > MIN_FEATURE_NM
        ]
        densest_per_nm = math.sqrt(max(incidence.eps.real.max(), 1)) * incidence.k_per_nm.max()
        tilts = incidence.k_per_nm * incidence.sine
        smooth_per_nm = max(densest_per_nm, 1.1 * 2 * math.pi / unit_nm) + np.ptp(tilts)
        return Lighting(
            slices, _probes(incidence, unit_nm, offset), smooth_per_nm, bool(tilts.any())
        )


@dataclass(frozen=True)
class _RememberingStack(Stack):
    known: dict[Pattern, Modes] = field(default_factory=dict)

    def modes(self, pattern: Pattern) -> Modes:
        if pattern not in self.known:
            self.known[pattern] = super().modes(pattern)
        return self.known[pattern]


def snapshots(
    waves: CellWaves, probe: Probe, lighting: Lighting
) -> Iterator[tuple[Matrix, Matrix]]:
    """Yield scalar and transverse fields, as columns of the film waves' coefficients."""
    kappa, tm, k = waves.kappa, waves.tm_count, probe.k_per_nm
    eps = torch.from_numpy(probe.eps)
    # Round numbers could put the probe exactly on a pole of an admittance.
    stack = _RememberingStack(waves, kappa, torch.tensor(k * (1 + 1e-7), dtype=kappa.dtype), eps)
    # A TM wave is the gradient of its scalar wave over κ.
    potential = (1 / kappa[:tm, None].clamp(min=k * 1e-3) / waves.unit_nm) * (kappa[:tm, None] > 0)
    is_smooth = kappa <= lighting.smooth_per_nm
    is_smooth[:2] = is_smooth[tm : tm + 2] = True
    smooth = torch.eye(len(kappa), dtype=eps.dtype)[:, is_smooth]
    yield (potential * smooth[:tm]).numpy(), smooth.numpy()

    wavevector = torch.view_as_real(torch.tensor([probe.wavevector_per_nm], dtype=eps.dtype))
    incident = waves.plane_waves(wavevector)[0].T
    incident = incident[:, incident.norm(dim=0) > 1e-3]
    # A little of every smooth wave also excites the resonances that lie elsewhere in the band.
    incident = torch.column_stack([incident, mixture(list(smooth.T))])
    first, *inner, last = lighting.slices
    ends = (
        stack.admittance(x.pattern.background, stack.decay(x.pattern.background))
        for x in (first, last)
    )
    faces = [face.field for face in stack.faces(incident, next(ends), inner, next(ends))]
    faces = [0 * incident, *faces, 0 * incident]
    shares = torch.tensor([1.0] * (incident.shape[1] - 1) + [0.2])

    for index, (pattern, thickness_nm) in enumerate(lighting.slices):
        if not any(x.pattern.inclusions for x in lighting.slices[max(index - 1, 0) : index + 2]):
            continue
        top, bottom = faces[index : index + 2]
        scale = shares / torch.maximum(top.norm(dim=0), bottom.norm(dim=0)).clamp(min=1e-100)
        transverse, axial = _inside(
            stack, waves, pattern, float(thickness_nm), top * scale, bottom * scale
        )
        # E_z counts by its size, and a potential by its gradient's.
        energy = (kappa[:tm, None].hypot(stack.k_per_nm) * axial).norm(dim=0)
        axial *= axial.norm(dim=0) / energy.clamp(min=1e-100)
        scalar = torch.hstack([potential * transverse[:tm], axial / waves.unit_nm])
        yield scalar.numpy(), transverse.numpy()


def _inside(
    stack: Stack,
    waves: CellWaves,
    pattern: Pattern,
    thickness_nm: float,
    top: Tensor,
    bottom: Tensor,
) -> tuple[Tensor, Tensor]:
    """Return the transverse E and E_z at many depths, each times √(k × the depth it stands for)."""
    k, tm = float(stack.k_per_nm), waves.tm_count
    if pattern.inclusions:
        modes = stack.modes(pattern)
        decay, top, bottom = modes.decay[:, None], modes.inverse @ top, modes.inverse @ bottom
    else:
        decay = stack.decay(pattern.background)[:, None]
    through = (-decay * thickness_nm).exp()
    down, up = ((a - through * b) / (1 - through**2) for a, b in ((top, bottom), (bottom, top)))
    deepest_nm = min(thickness_nm / 2.5, 1 / k)
    depths_nm: Floats = np.geomspace(
        min(1 / float(decay.abs().max()), deepest_nm / 20), deepest_nm, DEPTHS
    )
    weights = torch.tensor(np.sqrt(k * np.tile(depths_nm, 2)))[:, None]
    z_nm = torch.tensor(np.append(depths_nm, thickness_nm - depths_nm))[:, None]
    down = (weights * down[:, None] * (-decay[:, None] * z_nm).exp()).flatten(1)
    up = (weights * up[:, None] * (-decay[:, None] * (thickness_nm - z_nm)).exp()).flatten(1)
    kappa = stack.kappa[:tm, None]
    if not pattern.inclusions:
        return down + up, kappa * ((down - up) / decay)[:tm]
    node_mass = waves.masses(pattern, stack.eps)[1].to(down.dtype)
    flux = modes.flux[:tm] @ ((up - down) / decay)
    return solve(modes.inverse, down + up), solve(node_mass, kappa * flux) / k**2
