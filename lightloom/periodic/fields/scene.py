"""The fields on a plane through a structure.

With H in units of E, the flux is f = ik (H_y, −H_x). So H_z = curl e / (ik), and Ampère's law gives
E_z = −N_ε⁻¹ Gᴴ f / k².
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.beams import Jones
from lightloom.periodic.contract.fields import Fields, FieldsRequest
from lightloom.periodic.fields.outlines import media_at, side_view, top_view
from lightloom.periodic.geometry import Geometry, Pattern, Slab
from lightloom.periodic.incidence import SOURCE, Incidence
from lightloom.periodic.patterned import Meshed
from lightloom.periodic.scattering import Passage
from lightloom.periodic.sections import Waves, solve
from lightloom.periodic.stack import MIN_THICKNESS_NM, Stack
from lightloom.problems.values import Floats

PLACES_AT_ONCE = 2048


@dataclass(frozen=True)
class Scene:
    """One design under one beam, at one point of the axis."""

    geometry: Geometry
    meshed: Meshed
    incidence: Incidence
    passage: Passage
    polarizations: tuple[Jones, ...]
    outer: tuple[int, int]  # The superstrate and the substrate

    def fields(self, request: FieldsRequest, response: str | None) -> Fields:
        geometry, wavelength_nm = self.geometry, 2 * math.pi / self.incidence.k_per_nm.item()
        height_nm = float(sum(slab.thickness_nm for slab in geometry.slabs))
        (width_nm, _), (shear_nm, length_nm) = geometry.cell_nm
        # A pattern's near field reaches about a sixth of its period.
        reach_nm = min(width_nm / 6 if geometry.patterns else math.inf, 0.4 * wavelength_nm)
        margin_nm = max(0.3 * height_nm, reach_nm)
        sides_nm = (
            (width_nm, length_nm * (1 + bool(shear_nm)))
            if geometry.patterns
            else (wavelength_nm,) * 2
        )
        lines = {
            name: np.linspace(-0.5, 0.5, request.points) * side
            for name, side in zip("xy", sides_nm, strict=True)
        }
        lines["z"] = np.linspace(-margin_nm, height_nm + margin_nm, request.points)
        (third,) = set("xyz") - set(request.plane)
        position_nm = self._middle_nm(third) if request.position_nm is None else request.position_nm
        lines[third] = np.array([position_nm])
        places_nm = np.stack(np.meshgrid(lines["x"], lines["y"]), -1).reshape(-1, 2)

        with torch.inference_mode():
            squares = [self._squares(each, places_nm, lines["z"]) for each in self.polarizations]
        electric, magnetic = np.mean(squares, 0)
        patterns = [
            self._pattern_at(z_nm, self.meshed.section.slabs) for z_nm in lines["z"].tolist()
        ]
        eps = self.incidence.eps.ravel()
        loss = eps.imag[[media_at(each, geometry, places_nm) for each in patterns]]
        incident_power = math.sqrt(eps[SOURCE].real - self.incidence.sine.item() ** 2)
        absorbed = self.incidence.k_per_nm.item() * loss * electric / incident_power
        ends_nm = places_nm[[0, -1]]
        grids = (
            x.reshape(request.points, -1).tolist()
            for x in (electric, magnetic / eps[SOURCE].real, absorbed)
        )
        return Fields(
            at=request.at,
            plane=request.plane,
            position_nm=position_nm,
            response=response,
            horizontal_nm=lines[request.plane[0]].tolist(),
            vertical_nm=lines[request.plane[1]].tolist(),
            electric=next(grids),
            magnetic=next(grids),
            absorbed_per_nm=next(grids),
            outline=list(
                top_view(self._pattern_at(position_nm, geometry.slabs), geometry, ends_nm)
                if third == "z"
                else side_view(geometry, self.outer, ends_nm, int(third == "x"))
            ),
        )

    def _middle_nm(self, coordinate: str) -> float:
        slabs = self.geometry.slabs
        first = next((x.layer for x in slabs if x.pattern.inclusions), 0)
        if coordinate == "z":
            return float(sum(x.thickness_nm / (1 + (x.layer == first)) for x in slabs[first:]))
        shapes = [shape for pattern in self.geometry.patterns for shape in pattern.inclusions]
        return float(shapes[0].centre_nm["xy".index(coordinate)]) if shapes else 0.0

    def _pattern_at(self, z_nm: float, slabs: Sequence[Slab]) -> Pattern:
        """Return the cross-section at a height, of the true layers or of their slices."""
        if z_nm < 0:
            return Pattern(self.outer[1])
        for slab in reversed(slabs):
            if (z_nm := z_nm - slab.thickness_nm) < 0:
                return slab.pattern.at_depth(-z_nm - slab.thickness_nm / 2)
        return Pattern(self.outer[0])

    def _squares(self, polarization: Jones, places_nm: Floats, z_nm: Floats) -> Floats:
        """Return |E|² and |H|², as (2, heights, places)."""
        fields = torch.zeros((2, 3, len(places_nm), len(z_nm)), dtype=torch.complex128)
        components = [each for each, amplitude in enumerate(polarization) if amplitude]
        for walls in self.meshed.sectors(self.incidence, components):
            stack, overlaps = self.meshed.stack(self.incidence, walls)
            waves, k_per_nm = stack.waves, stack.k_per_nm.item()
            assert isinstance(waves, Waves)
            launched = torch.tensor(polarization, dtype=torch.complex128) @ overlaps[0, 0, 0, 0]
            field, flux = torch.zeros((2, len(launched), len(z_nm)), dtype=torch.complex128)
            axial = torch.zeros_like(field[: waves.tm_count])
            for columns, pattern, own_field, own_flux in self._profile(stack, launched, z_nm):
                field[:, columns], flux[:, columns] = own_field, own_flux
                charge = (stack.kappa[0, 0, 0, :, None] * own_flux)[: waves.tm_count] / -(
                    k_per_nm**2
                )
                if pattern.inclusions and waves.tm_count:
                    axial[:, columns] = solve(
                        waves.masses(pattern, stack.eps)[1][0, 0, 0] + 0j, charge
                    )
                else:
                    axial[:, columns] = charge / stack.eps[0, 0, 0, pattern.background]
            for start in range(0, len(places_nm), PLACES_AT_ONCE):
                rows = slice(start, start + PLACES_AT_ONCE)
                transverse, curl, scalar = (x + 0j for x in waves.sample(places_nm[rows]))
                fields[0, :2, rows] += (transverse @ field).transpose(0, 1)
                fields[0, 2, rows] += scalar @ axial
                fields[1, :2, rows] += (transverse @ flux).transpose(0, 1) / k_per_nm
                fields[1, 2, rows] += curl @ field / k_per_nm
        return fields.abs().square().sum(1).mT.numpy()

    def _profile(
        self, stack: Stack, launched: Tensor, z_nm: Floats
    ) -> Iterator[tuple[Tensor, Pattern, Tensor, Tensor]]:
        """Yield the heights in each medium, its pattern, and e and f there as (n, heights)."""
        passage = self.passage
        slices = self.meshed.slices(passage)[0]
        near, far = stack.decay(passage.entry), stack.decay(passage.exit)
        above, below = stack.admittance(passage.entry, near), stack.admittance(passage.exit, far)
        incident = (launched * stack.tilt(passage.entry, near))[..., None]
        faces = [x.field[0, 0, 0] for x in stack.faces(incident, above, slices, below)]
        near, far, above, below, incident = (
            x.reshape(-1, 1) for x in (near, far, above, below, incident)
        )
        levels_nm = np.cumsum([0, *(each.thickness_nm.item() for each in slices)])
        depth_nm = torch.tensor(z_nm if passage.is_upwards else levels_nm[-1] - z_nm)
        side = "right" if passage.is_upwards else "left"
        places = np.searchsorted(levels_nm, depth_nm.numpy(), side)  # type: ignore[call-overload]
        for place in np.unique(places).tolist():
            columns = torch.tensor(places == place)
            own_nm = depth_nm[columns] - levels_nm[max(place - 1, 0)]
            if place == 0:
                # What the mesh lets into its evanescent waves must not grow towards the light.
                coming = incident * torch.where(
                    near.real > near.imag.abs(), 0, (-1j * near.imag * own_nm).exp()
                )
                going = (faces[0] - incident) * (near * own_nm).exp()
                yield columns, Pattern(passage.entry), coming + going, above * (coming - going)
            elif place > len(slices):
                field = faces[-1] * (-far * own_nm).exp()
                yield columns, Pattern(passage.exit), field, below * field
            else:
                pattern, thickness_nm = slices[place - 1]
                top, bottom = faces[place - 1 : place + 1]
                yield (
                    columns,
                    pattern,
                    *_inside(stack, pattern, thickness_nm.item(), top, bottom, own_nm),
                )


def _inside(
    stack: Stack,
    pattern: Pattern,
    thickness_nm: float,
    top: Tensor,
    bottom: Tensor,
    depth_nm: Tensor,
) -> tuple[Tensor, Tensor]:
    """Return e and f in a slice, from e at its faces: a wave decays away from each."""
    if pattern.inclusions:
        modes = stack.modes(pattern)
        decay, inverse, flux = (x[0, 0, 0] + 0j for x in (*modes[:2], modes.flux * modes.scale))
    else:
        decay = stack.decay(pattern.background)
        flux = torch.diag((stack.admittance(pattern.background, decay) * decay).ravel())
        inverse = torch.eye(len(flux), dtype=flux.dtype)
    decay, top, bottom = decay.reshape(-1, 1), inverse @ top, inverse @ bottom
    thickness_nm = max(thickness_nm, MIN_THICKNESS_NM)
    damping, scale = (-decay * thickness_nm).exp(), -torch.expm1(-2 * decay * thickness_nm)
    down = (top - damping * bottom) / scale * (-decay * depth_nm).exp()
    up = (bottom - damping * top) / scale * (-decay * (thickness_nm - depth_nm)).exp()
    return solve(inverse, down + up), flux @ ((down - up) / decay)
