"""What fine-tuning takes from a parent: its weights where they fit, or else its spectra."""

from collections.abc import Sequence

import numpy as np

from lightloom.arrays.surrogates import ArrayModel, check_array_fit
from lightloom.design.sampling import covering_points
from lightloom.learning.building import Model, build_model
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.splits import split_rows
from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.responses import Response
from lightloom.problems.units import NM_PER_UNIT, convert_axis
from lightloom.problems.values import Flags, Floats

PARENT_ROWS, VALIDATED_ROWS, ROWS_AT_ONCE = 2000, 128, 64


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
    parts = ("parameters", "axis", "axis_unit", "responses")
    is_same_shape = all(getattr(parent.problem, part) == getattr(problem, part) for part in parts)
    quantities = [[each.quantity for each in p.observed] for p in (parent.problem, problem)]
    is_served = parent.has_ensemble or problem.simulator is not None
    return is_same_shape and quantities[0] == quantities[1] and is_served


def inherit(card: ModelCard, parent: Model) -> Model:
    """Return the card's model with a copy of the parent's networks, which may have a smaller K."""
    if card.problem.family == "spectral":  # The mixture has learnt to read spectra on this scale.
        card = card.with_scalings(parent.card.scalings)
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
    if isinstance(parent, SpectralModel) and parent.has_ensemble:  # It has learnt all its rows.
        runs = set(map(bytes, parent.runs))
        return np.array([bytes(design) in runs for design in samples.designs])
    # One seed gives the same rows, and an extended dataset keeps its seed.
    if (card.problem.id, card.dataset_seed) != (known.problem.id, known.dataset_seed):
        return rows < 0
    if known.parent or known.held_out_values:  # It may have held out other rows than the usual.
        return rows < known.samples
    return (rows < known.samples) & ~np.isin(rows, split_rows(known.samples, known.dataset_seed)[0])


def parent_samples(parent: SpectralModel, model: SpectralModel) -> tuple[Samples, Samples]:
    """Return rows for training and for validation: a parent's guesses all over a model's region."""
    designs = model.box.physical(covering_points(model.open_region, PARENT_ROWS, model.card.seed))
    parts = np.array_split(designs, len(designs) // ROWS_AT_ONCE)
    values = np.concatenate([guessed_values(parent, model, x).astype("f4") for x in parts])
    rows = Samples(model.problem, designs, values)
    return rows.take(slice(VALIDATED_ROWS, None)), rows.take(slice(VALIDATED_ROWS))


def guessed_values(parent: SpectralModel, model: SpectralModel, designs: Floats) -> Floats:
    """Read a model of another problem as a guess at the values of designs of this one."""
    axis, is_shared = _parent_axis(parent.problem, model.problem)
    values = parent.estimate(_parent_designs(parent, model, designs, is_shared), axis).values
    guesses = []
    for response, scaling in zip(model.responses, model.card.scalings, strict=True):
        index = _most_alike(parent.responses, response)
        known, own, guess = parent.responses[index], parent.card.scalings[index], values[:, index]
        if {known.quantity, response.quantity} == {"absorbance", "reflectance"}:
            guess = 1 - guess
        elif known.quantity != response.quantity or response.quantity == "other":
            guess = scaling.mean + scaling.spread * (guess - own.mean) / own.spread
        guesses.append(response.confine(guess))
    return np.stack(guesses, 1)


def _most_alike(known: Sequence[Response], wanted: Response) -> int:
    """A phase matches a phase. After that the name counts, and then the quantity."""
    traits = ("is_phase", "name", "quantity")
    likeness = [[getattr(each, x) == getattr(wanted, x) for x in traits] for each in known]
    return likeness.index(max(likeness))


def _parent_axis(known: SpectralProblem, problem: SpectralProblem) -> tuple[Floats, bool]:
    """Return where each point lies on a parent's axis, and whether the two share their light."""
    old, new = np.array(known.axis), np.array(problem.axis)
    if (known.axis_unit == "deg") == (problem.axis_unit == "deg"):
        new = convert_axis(new, problem.axis_unit, known.axis_unit)
        if new.min() <= old.max() and old.min() <= new.max():
            return new, True
        if known.axis_unit != "deg":  # A scaled copy of the structure, in another band.
            return new * np.sqrt(old.min() * old.max() / (new.min() * new.max())), False
    return old.min() + np.ptp(old) * (new - new.min()) / (np.ptp(new) or 1), False


def _parent_designs(
    parent: SpectralModel, model: SpectralModel, designs: Floats, is_light_shared: bool
) -> Floats:
    """Match parameters by name, or with no name in common by place. The others are mid-range.

    Under the same light a length keeps its value, and otherwise its place within the bounds.
    """
    problem, points = model.problem, model.box.scale(designs)
    columns = dict(zip(problem.units, problem.whole_table(designs).T, strict=True))
    matched = np.zeros((len(designs), len(parent.problem.parameters)))
    if not columns.keys() & parent.problem.names:
        matched[:, : points.shape[1]] = points[:, : matched.shape[1]]
    for index, each in enumerate(parent.problem.parameters):
        if each.name in columns and is_light_shared:
            nm = [NM_PER_UNIT.get(unit) for unit in (problem.units[each.name], each.unit)]
            values = columns[each.name] * (nm[0] / nm[1] if nm[0] and nm[1] else 1)
            matched[:, index] = 2 * (values - each.low) / (each.high - each.low) - 1
        elif each.name in problem.names:
            matched[:, index] = points[:, problem.names.index(each.name)]
    return parent.box.physical(matched.clip(-1, 1))
