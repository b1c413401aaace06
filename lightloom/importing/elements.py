"""From a user's S-parameters or polarizabilities to an array problem."""

from collections.abc import Sequence

import numpy as np

from lightloom.arrays.elements.library import (
    damped,
    damping_per_um3,
    entries_of,
    gain_um3,
    interpolation_error,
)
from lightloom.catalog.problems import add_array_problem
from lightloom.importing.contract.element_files import ElementForm, ElementProblem
from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import (
    ElementTable,
    Findings,
    Upload,
    is_touchstone,
    read_element_table,
)
from lightloom.importing.touchstone import choose_wavelength, from_networks, stated
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.elements import Library
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.parameters import Parameter
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Complexes, Flags, Floats, parse
from lightloom.storage.store import Store

TABLE_TOLERANCE = 1e-3  # The gain that rounding leaves in a table.
COARSE_ERROR = 0.01


def upload_elements(store: Store, uploads: Sequence[Upload], form: ElementForm) -> ElementProblem:
    if any(index != 1 for index in form.port_index):
        raise InvalidInputError(
            "Retrieval needs vacuum at both ports. Simulate the element without its substrate, "
            "and give `substrate` to /v1/far-fields.",
            "port_index",
        )
    if all(is_touchstone(each.file, each.name) for each in uploads):
        table, wavelength_um = from_networks(uploads, form)
    elif len(uploads) == 1:
        with located("files"):
            table = read_element_table(uploads[0].file, Findings(Answers(encoding=form.encoding)))
        table, wavelength_um = _from_table(table, form)
    else:
        raise InvalidInputError("Send either Touchstone files (.s4p) or one table.", "files")

    with located("files"):
        library = _library(table, wavelength_um, form)
        parameters = tuple(
            parse(Parameter, {"name": name, "unit": unit, "low": axis[0], "high": axis[-1]})
            for name, unit, axis in zip(table.names, table.units, library.sizes, strict=True)
        )
    light = form.model_dump(include={"pitch_um", "angle_deg", "polarization"})
    setup = parse(ArraySetup, light | {"elements": library, "wavelength_um": wavelength_um})
    fields = form.model_dump(include={"description", "blocks", "block"})
    problem = parse(ArrayProblem, fields | {"id": "", "parameters": parameters, "simulator": setup})
    stored, _ = add_array_problem(store, problem)
    return ElementProblem(**dict(stored), warnings=_doubts(table, library))


def _from_table(table: ElementTable, form: ElementForm) -> tuple[ElementTable, float]:
    if table.wavelength_um is None:
        wavelength_um = stated(form.wavelength_um, "wavelength_um", "The table does not say it")
    else:
        wavelength_um, rows = choose_wavelength(table.wavelength_um, form.wavelength_um)
        table = table._replace(sizes=table.sizes[rows], alpha_um3=table.alpha_um3[rows])
    alpha_um3 = table.alpha_um3.conj() if form.time_convention == "exp(+jwt)" else table.alpha_um3
    damping = damping_per_um3(wavelength_um)
    if form.add_radiation_damping:
        alpha_um3 = damped(alpha_um3, damping)

    def has_gain(tensors: Complexes) -> Flags:
        allowed = TABLE_TOLERANCE * np.abs(tensors).max((1, 2))
        return np.asarray(gain_um3(tensors, wavelength_um) > allowed)

    if (is_active := has_gain(alpha_um3)).any():
        cause = "Check the unit: α is p / (ε0 E) in µm³, without a factor of 4π."
        if not has_gain(alpha_um3.conj()).any():
            cause = "Its conjugate is passive, so the `time_convention` is likely the other one."
        elif not has_gain(damped(alpha_um3, damping)).any():
            cause = "It likely lacks radiation damping. Set `add_radiation_damping`."
        size = _size_text(table.sizes[is_active.argmax()])
        raise InvalidInputError(f"The element of size {size} has gain. {cause}", "files")
    return table._replace(alpha_um3=alpha_um3), wavelength_um


def _library(table: ElementTable, wavelength_um: float, form: ElementForm) -> Library:
    sizes = table.sizes.round(9)
    axes, order = [np.unique(column) for column in sizes.T], np.lexsort(sizes.T[::-1])
    if not len(np.unique(sizes, axis=0)) == len(sizes) == np.prod([float(len(a)) for a in axes]):
        counts = " × ".join(f"{len(a)} {name}" for a, name in zip(axes, table.names, strict=True))
        raise InvalidInputError(
            f"There are {len(sizes)} elements, but the sizes span {counts}. "
            "Give each combination exactly once."
        )
    if not table.alpha_um3.any():
        raise InvalidInputError("No element scatters at all. Check the columns or the ports.")
    fields = {"sizes": [axis.tolist() for axis in axes], "size_means": form.size_means}
    entries = entries_of(table.alpha_um3[order])
    return parse(Library, fields | {"wavelength_um": wavelength_um, "entries": entries})


def _doubts(table: ElementTable, library: Library) -> list[str]:
    doubts = []
    weakest = table.alpha_um3[np.abs(table.alpha_um3).max((1, 2)).argmin()]
    if np.trace(weakest[:3, :3]).real < 0:
        doubts.append(
            "The weakest element has a negative electric polarizability, which is rare below a "
            "resonance. Check `time_convention` and the reference planes."
        )
    if (error := interpolation_error(library)) > COARSE_ERROR:
        doubts.append(f"Between its sizes the library may be {error:.0%} off. Add more sizes.")
    return doubts


def _size_text(size: Floats) -> str:
    return " × ".join(f"{each:g}" for each in size)
