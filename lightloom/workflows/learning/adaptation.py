"""Read a model of one spectral problem as a guess at another, as far as the two can be matched."""

from collections.abc import Callable

import numpy as np

from lightloom.domain.cards import Scaling
from lightloom.domain.problems import SpectralProblem
from lightloom.domain.units import NM_PER_UNIT, to_wavelength_nm
from lightloom.domain.values import Floats
from lightloom.search.goal import Interpolation
from lightloom.search.region import Region
from lightloom.workflows.networks.spectral import SpectralModel

Forward = Callable[[Floats], Floats]  # Maps points (rows, parameters) to spectra.


def is_same_shape(one: SpectralProblem, other: SpectralProblem) -> bool:
    """Say whether the weights for one problem mean the same for the other."""
    parts = ("parameters", "axis", "axis_unit", "quantity", "responses")
    return all(getattr(one, part) == getattr(other, part) for part in parts)


def adapted(parent: SpectralModel, problem: SpectralProblem, scaling: Scaling) -> Forward:
    """Match parameters by name, wavelengths by value and responses by name, or else by place."""
    known, box = parent.problem, Region(problem.parameters)
    old_nm, new_nm = (to_wavelength_nm(np.array(p.axis), p.axis_unit) for p in (known, problem))
    is_overlapping = new_nm.min() < old_nm.max() and old_nm.min() < new_nm.max()
    if not is_overlapping:  # A scaled copy of the structure, in another band.
        new_nm = new_nm * np.sqrt(old_nm.min() * old_nm.max() / (new_nm.min() * new_nm.max()))
    at_axis = Interpolation.between(old_nm, new_nm)
    responses = [
        known.responses.index(name) if name in known.responses else 0
        for name in problem.responses or [""]
    ]

    def forward(points: Floats) -> Floats:
        columns = dict(zip(problem.units, problem.whole_table(box.physical(points)).T, strict=True))
        old = np.zeros((len(points), len(known.names)))
        if not columns.keys() & known.names:
            old[:, : points.shape[1]] = points[:, : old.shape[1]]
        for index, each in enumerate(known.parameters):
            if each.name in problem.names and not is_overlapping:
                old[:, index] = points[:, problem.names.index(each.name)]
            elif each.name in columns and is_overlapping:
                nm = [NM_PER_UNIT.get(unit) for unit in (problem.units[each.name], each.unit)]
                values = columns[each.name] * (nm[0] / nm[1] if nm[0] and nm[1] else 1)
                old[:, index] = 2 * (values - each.low) / (each.high - each.low) - 1
        spectra = parent.estimate(old.clip(-1, 1))[0].reshape(len(points), -1, len(old_nm))
        values = at_axis(spectra[:, responses]).reshape(len(points), -1)
        if {known.quantity, problem.quantity} == {"absorbance", "reflectance"}:
            return 1 - values
        if known.quantity == problem.quantity != "other":
            return values
        own = parent.card.scaling
        values = scaling.mean + scaling.spread * (values - own.mean) / own.spread
        return values if problem.quantity == "other" else values.clip(0, 1)

    return forward
