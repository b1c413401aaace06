"""What fine-tuning takes from a parent: its weights where they fit, or else its spectra."""

import numpy as np

from lightloom.arrays.surrogates import ArrayModel, check_array_fit
from lightloom.design.goal import Interpolation
from lightloom.design.matching import Forward
from lightloom.design.region import Region
from lightloom.learning.building import Model, build_model
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.splits import split_rows
from lightloom.models.cards import ModelCard, Scaling
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.units import NM_PER_UNIT, to_wavelength_nm
from lightloom.problems.values import Flags, Floats


def check_parent(parent: Model, problem: Problem) -> None:
    """Refuse a model whose weights do not fit a problem."""
    if parent.problem.family != problem.family:
        raise InvalidInputError(
            f"It is of the {parent.problem.family} family, and the dataset of the "
            f"{problem.family} family. Choose another model, or `train` a new one.",
            "model",
        )
    if isinstance(parent, ArrayModel) and isinstance(problem, ArrayProblem):
        check_array_fit(parent.card.architecture, parent.problem, problem)


def can_inherit(parent: Model, problem: Problem) -> bool:
    """Say whether a parent's weights serve as they are. If not, its spectra are learnt."""
    if isinstance(parent, ArrayModel) or isinstance(problem, ArrayProblem):
        return True
    parts = ("parameters", "axis", "axis_unit", "quantity", "responses")
    is_same_shape = all(getattr(parent.problem, part) == getattr(problem, part) for part in parts)
    return is_same_shape and bool(parent.ensemble or problem.simulator)


def inherit(card: ModelCard, parent: Model) -> Model:
    """Return the card's model with a copy of the parent's networks, which may have a smaller K."""
    if card.problem.family == "spectral":  # The mixture has learnt to read spectra on this scale.
        card = card.model_copy(update={"scaling": parent.card.scaling})
    model, copied = build_model(card), build_model(parent.card, parent.network.state_dict())
    if isinstance(model, ArrayModel):
        model.network.load_state_dict(copied.network.state_dict())
        return model
    for name, network in copied.network.named_children():
        model.network.register_module(name, network)
    return model


def seen_rows(card: ModelCard, samples: Samples, parent: Model) -> Flags:
    """Say which rows a parent has learnt from, as far as that is known."""
    known, rows = parent.card, np.arange(len(samples))
    if isinstance(parent, SpectralModel) and parent.ensemble:  # It has learnt all its rows.
        runs = set(map(bytes, parent.runs))
        return np.array([bytes(design) in runs for design in samples.designs])
    # One seed gives the same rows, and an extended dataset keeps its seed.
    if (card.problem.id, card.dataset_seed) != (known.problem.id, known.dataset_seed):
        return rows < 0
    if known.parent or known.held_out_values:  # It may have held out other rows than the usual.
        return rows < known.samples
    return (rows < known.samples) & ~np.isin(rows, split_rows(known.samples, known.dataset_seed)[0])


def adapted(parent: SpectralModel, problem: SpectralProblem, scaling: Scaling) -> Forward:
    """Read a model of one problem as a guess at another.

    Parameters match by name, wavelengths by value and responses by name, or else by place.
    """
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
