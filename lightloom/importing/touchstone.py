"""From a user's Touchstone files to the polarizabilities of their elements."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from lightloom.arrays.dipoles.validity import SAME_WAVELENGTH
from lightloom.arrays.elements import retrieval
from lightloom.importing.contract.element_files import ElementForm
from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import ElementTable, Findings, Network, Upload, read_network
from lightloom.problems.elements import size_names
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.units import to_wavelength_nm
from lightloom.problems.values import Complexes, Flags, Floats

AMPLITUDE_TOLERANCE = 2e-3  # The gain that a mesh leaves in an S-matrix.
VACUUM_OHM, USUAL_OHM = 376.73, 50
NO_OHM = (0, 1)  # What solvers state for data at each port's own impedance.
Stated = TypeVar("Stated")


def from_networks(uploads: Sequence[Upload], form: ElementForm) -> tuple[ElementTable, float]:
    sizes = stated(form.sizes_um, "sizes_um", "A Touchstone file does not say its element's size")
    ports = stated(form.port_order, "port_order", "Each solver has its own, such as 1x,1y,2x,2y")
    distances_um = stated(form.port_distances_um, "port_distances_um", "It is 0,0 if de-embedded")
    rotations = form.rotations or ["none"] * len(uploads)
    for field, values in (("sizes_um", sizes), ("rotations", rotations)):
        if len(values) != len(uploads):
            raise InvalidInputError(f"Give one for each of the {len(uploads)} files.", field)
    if len({len(size) for size in sizes}) > 1 or not sizes[0]:
        raise InvalidInputError("Give each file the same number of sizes.", "sizes_um")
    if sorted(port.lstrip("+-") for port in ports) != [*retrieval.PORTS]:
        raise InvalidInputError(
            "Give 1x, 1y, 2x and 2y, each once, in the file's order.", "port_order"
        )
    if len(distances_um) != 2:
        raise InvalidInputError("Give two: for side 1 and for side 2.", "port_distances_um")

    runs: dict[tuple[float, ...], dict[str, Complexes]] = defaultdict(dict)
    wavelength_um, is_conjugated = form.wavelength_um, form.time_convention == "exp(+jwt)"
    for index, (upload, size, rotation) in enumerate(zip(uploads, sizes, rotations, strict=True)):
        with located("files", index):
            wavelength_um, s = _read_matrix(upload, wavelength_um, form)
            if rotation in runs[tuple(size)]:
                raise InvalidInputError("An earlier file has its size and rotation. Remove one.")
        planes = (distances_um[0], distances_um[1])
        runs[tuple(size)][rotation] = retrieval.standard_form(
            s, ports, planes, wavelength_um, is_conjugated=is_conjugated
        )
    wavelength_um, (low, high) = wavelength_um or 0, retrieval.PITCH_WAVELENGTHS
    if not low <= (share := form.pitch_um / wavelength_um) <= high:
        raise InvalidInputError(
            f"It is {share:.3g} wavelengths, but retrieval needs {low} to {high}. Give it in µm.",
            "pitch_um",
        )
    alpha_um3 = np.array([_retrieve(own, wavelength_um, form) for own in runs.values()])
    names = size_names(len(sizes[0]))
    table = ElementTable(names, ["um"] * len(names), np.array([*runs]), alpha_um3, None)
    return table, wavelength_um


def _read_matrix(
    upload: Upload, wanted_um: float | None, form: ElementForm
) -> tuple[float, Complexes]:
    network = read_network(upload.file, upload.name, Findings(Answers(encoding=form.encoding)))
    if len(network.ports) != 4:
        raise InvalidInputError("Retrieval needs four ports: two polarizations on each side.")
    held_um = to_wavelength_nm(network.frequency_hz.clip(min=1e-9), "Hz") / 1000
    wavelength_um, rows = choose_wavelength(held_um, wanted_um)
    if not (np.abs(s := network.s[rows][0]) < 1e30).all():
        raise InvalidInputError("Its S-matrix is not finite at this wavelength. Run it again.")
    if (gain := np.linalg.norm(s, 2)) > 1 + AMPLITUDE_TOLERANCE:
        raise InvalidInputError(
            f"The element has gain: it can give out {gain**2:.3f} times the power that it gets. "
            "The likely causes are a wrong sign of the material's loss, a port that is not in "
            "vacuum, or a run that has not converged."
        )
    ohm = _reference_ohm(network, form)
    step = (VACUUM_OHM - ohm) / (VACUUM_OHM + ohm)  # The reflection between the two impedances.
    unit = np.eye(4, dtype=complex)
    return wavelength_um, np.asarray(np.linalg.solve(unit - step * s, s - step * unit))


def _reference_ohm(network: Network, form: ElementForm) -> float:
    """Return the impedance that a file's S refers to. Renormalised data look just as passive."""
    stated_ohm = set(network.impedances_ohm)
    others = [ohm for ohm in stated_ohm if abs(ohm / VACUUM_OHM - 1) > 0.01]
    if not others or (not network.are_own and set(others) <= set(NO_OHM)):
        return VACUUM_OHM
    if form.renormalized and len(stated_ohm) == 1 and 1 < others[0] < 1e4:
        return others[0]
    if stated_ohm != {USUAL_OHM} or network.are_own:
        raise InvalidInputError(
            f"A port has {others[0]:g} Ω, but retrieval needs the {VACUUM_OHM:g} Ω of vacuum. "
            "Remove any substrate and use normal incidence, or set `renormalized` if it was."
        )
    if form.renormalized is None and not re.search("not renormali", " ".join(network.comments)):
        raise InvalidInputError(
            "It states 50 Ω, which some solvers write whatever the ports are. Set `renormalized` "
            "to true if it was renormalised to that, or to false if it is at the wave impedance."
        )
    return VACUUM_OHM


def _retrieve(runs: dict[str, Complexes], wavelength_um: float, form: ElementForm) -> Complexes:
    if "none" not in runs:
        raise InvalidInputError("Each size needs a run that is not rotated.", "rotations")
    alpha_um3 = retrieval.retrieve_um3(runs, form.pitch_um, wavelength_um)
    if len(runs) == 1:
        cause = "One run shows nothing along z. Add rotated runs, or say `none` or `isotropic`"
        if stated(form.normal_response, "normal_response", cause) == "isotropic":
            blocks = alpha_um3.reshape(2, 3, 2, 3)
            blocks[:, 2, :, 2] = (blocks[:, 0, :, 0] + blocks[:, 1, :, 1]) / 2
    return alpha_um3


def choose_wavelength(held_um: Floats, wanted_um: float | None) -> tuple[float, Flags]:
    if not (held_um > 0).all():
        raise InvalidInputError("A wavelength or frequency is not a number above 0. Correct it.")
    span = f"{held_um.min():.6g} to {held_um.max():.6g} µm"
    if wanted_um is None and np.ptp(held_um) > SAME_WAVELENGTH * held_um.max():
        raise InvalidInputError(f"It holds {span}. Choose one with `wavelength_um`.")
    wanted_um = wanted_um or float(f"{held_um[0]:.7g}")
    nearest_um = held_um[np.abs(held_um - wanted_um).argmin()]
    if abs(nearest_um / wanted_um - 1) > SAME_WAVELENGTH:
        raise InvalidInputError(
            f"It does not hold {wanted_um:g} µm. Its nearest is {nearest_um:.6g} µm, of {span}. "
            "Set `wavelength_um` to one that was simulated."
        )
    return wanted_um, held_um == nearest_um


def stated(value: Stated | None, field: str, why: str) -> Stated:
    if value is None:
        raise InvalidInputError(f"This is missing. {why}.", field)
    return value
