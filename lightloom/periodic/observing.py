"""Reduce the amplitudes of one beam to its responses. Arrays end in (..., points)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lightloom.periodic.beams import Beam, Jones, jones
from lightloom.periodic.incidence import SOURCE, Incidence, normal_index
from lightloom.periodic.leaving import Coherent, Incoherent
from lightloom.periodic.scattering import TE, TM, Scattering
from lightloom.problems.responses import Response
from lightloom.problems.values import Complexes, Flags, Floats, Indices


@dataclass(frozen=True)
class Observer:
    """All that a beam's responses depend on, beside the amplitudes."""

    beam: Beam
    incidence: Incidence
    orders: Indices
    directions: Floats  # (order, 2, ...): each order's in-plane wavevector over k
    incoherent_nm: Sequence[Floats]  # The thickness of each incoherent layer

    def values(self, passes: Sequence[Scattering], *, is_clipped: bool = True) -> Floats:
        """Return (response, ..., points). Clipping keeps powers from 0 to 1."""
        lit: dict[Jones, Coherent | Incoherent] = {}
        rows = []
        for response, mixture in zip(self.beam.responses, self.beam.mixtures, strict=True):
            for each in set(mixture) - lit.keys():
                lit[each] = self._lit(passes, each)
            values = [self._value(response, lit[each], each) for each in mixture]
            value = values[0] if len(values) == 1 else 0.5 * (values[0] + values[1])
            rows.append(value.clip(0, 1) if is_clipped and response.is_power else value)
        return np.stack(np.broadcast_arrays(*rows))

    def amplitudes(self, passes: Sequence[Scattering], incident: Jones) -> Complexes:
        """Return (side, order, TM and TE, ...), scaled so that a square is a share of the power."""
        light, sides = Coherent(passes[0], self.beam.passages[0], incident), []
        for side in (0, 1):
            tilt = self._tilt(side)
            (along, across), (tm_weight, te_weight) = self._axes, self._weights[side]
            parts = (
                light.amplitude(side, along) * np.sqrt(tm_weight) * tilt / np.abs(tilt),
                light.amplitude(side, across) * np.sqrt(te_weight),
            )
            sides.append(np.stack(np.broadcast_arrays(*parts), 1))
        return np.stack(sides)

    @property
    def travels(self) -> Flags:
        """Whether each order can carry power away: (side, order, ...)."""
        sides = zip(self._weights, self._indices, strict=True)
        return np.stack([(te > 1e-6) & (index.real > index.imag) for (_, te), index in sides])

    def _lit(self, passes: Sequence[Scattering], incident: Jones) -> Coherent | Incoherent:
        if not self.beam.incoherent:
            return Coherent(passes[0], self.beam.passages[0], incident)
        surviving = []
        for passage, thickness_nm in zip(self.beam.passages[1::2], self.incoherent_nm, strict=True):
            index = normal_index(self.incidence.eps[passage.entry], self._sine_squared)
            left = np.exp(-2 * index.imag * self.incidence.k_per_nm * thickness_nm)
            surviving.append(left * (index.real > index.imag))
        return Incoherent(passes, self.beam.passages, surviving, incident)

    def _value(self, response: Response, light: Coherent | Incoherent, incident: Jones) -> Floats:
        if response.layer is not None:
            entering, leaving = (light.flux(*x) for x in self._faces_of(response.layer))
            return np.asarray((entering - leaving) / self._incident_power)
        if response.quantity == "absorbance":
            return 1 - self._power(light, 0, response) - self._power(light, 1, response)
        side = int(response.quantity.startswith("trans"))
        if isinstance(light, Coherent) and response.is_phase:
            return self._phase_deg(light, side, response, incident)
        return self._power(light, side, response)

    def _power(self, light: Coherent | Incoherent, side: int, response: Response) -> Floats:
        last = self.beam.passages[-1]
        is_total = response.order is None and response.analyzer is None
        if side and is_total and len(last.layers) + 1 in last.faces:
            flux = light.flux(len(self.beam.incoherent), len(last.layers) + 1)
            return np.asarray(flux / self._incident_power)
        powers = self._by_order(light, side, response)
        if response.order is not None:
            powers = powers[(self.orders == response.order).all(1)]
        return np.asarray(powers[0] if len(powers) == 1 else powers.sum(0))

    def _by_order(self, light: Coherent | Incoherent, side: int, response: Response) -> Floats:
        (along, across), (tm_weight, te_weight) = self._axes, self._weights[side]
        if response.analyzer is None:
            parts = [
                light.intensity(side, axis) * weight
                for component, axis, weight in ((TM, along, tm_weight), (TE, across, te_weight))
                if component in self.beam.components or light.mixes_components
            ]
            return parts[0] if len(parts) == 1 else parts[0] + parts[1]
        tm, te = np.conj(self._analyzer(side, response))
        tm, te = tm * np.sqrt(tm_weight), te * np.sqrt(te_weight)
        return light.intensity(side, [tm * u + te * s for u, s in zip(along, across, strict=True)])

    def _phase_deg(self, light: Coherent, side: int, response: Response, incident: Jones) -> Floats:
        (along, across), tilt = self._axes, self._tilt(side)
        tm, te = light.amplitude(side, along) * tilt, light.amplitude(side, across)
        if response.analyzer is None:
            x, y = np.conj(incident[TM]) * self._tilt(0)[0], np.conj(incident[TE])
            field = tm * (x * along[0] + y * along[1]) + te * (x * across[0] + y * across[1])
        else:
            tm_share, te_share = np.conj(self._analyzer(side, response))
            field = tm_share * tm / np.abs(tilt) + te_share * te
        row = (self.orders == (response.order or (0, 0))).all(1).argmax()
        return np.asarray(response.confine(np.angle(field[row], deg=True)))

    def _analyzer(self, side: int, response: Response) -> Jones:
        return jones(response.analyzer or "TM", is_upwards=self.beam.is_upwards == bool(side))

    def _faces_of(self, layer: int) -> tuple[tuple[int, int], tuple[int, int]]:
        """Return the run and the face at which light enters a layer, and those where it leaves."""
        runs = [passage.layers for passage in self.beam.passages[::2]]
        if layer in self.beam.incoherent:
            run = self.beam.incoherent.index(layer)
            return (run, len(runs[run])), (run + 1, 0)
        run = next(index for index, layers in enumerate(runs) if layer in layers)
        return (run, runs[run].index(layer)), (run, runs[run].index(layer) + 1)

    def _tilt(self, side: int) -> Complexes:
        return np.asarray(self._indices[side] / np.sqrt(self._outer_eps[side]))

    @cached_property
    def _sine_squared(self) -> Floats:
        return np.asarray((self.directions**2).sum(1))

    @cached_property
    def _outer_eps(self) -> Complexes:
        return self.incidence.eps[[SOURCE, self.beam.passages[-1].exit]]

    @cached_property
    def _indices(self) -> list[Complexes]:
        return [normal_index(eps, self._sine_squared) for eps in self._outer_eps]

    @cached_property
    def _incident_power(self) -> Floats:
        return np.asarray(self._indices[0][0].real)

    @cached_property
    def _weights(self) -> list[tuple[Floats, Floats]]:
        """For each side, the power of a TM and a TE amplitude of 1 in each order."""
        weights = []
        for eps, index, depth_nm in zip(
            self._outer_eps, self._indices, (0, self.beam.depth_nm), strict=True
        ):
            left = (
                np.exp(-2 * index.imag * self.incidence.k_per_nm * depth_nm) / self._incident_power
            )
            weights.append((left * np.abs((eps * index.conj()).real / eps), left * index.real))
        return weights

    @cached_property
    def _axes(self) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        """Each order's TM and TE direction. TM points the way that the incident light travels."""
        x, y = self.directions[:, 0], self.directions[:, 1]
        if not y.any():
            return (1, 0), (0, 1)
        angle = np.arctan2(np.where(x < 0, -y, y), np.abs(x))
        return (np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))
