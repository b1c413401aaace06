"""Sort a problem's responses by the light that they share, and refuse those that have no value."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lightloom.periodic.incidence import SOURCE
from lightloom.periodic.scattering import TE, TM, Passage
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.light import Light
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.responses import Response

Jones = tuple[complex, complex]  # The TM and TE amplitudes
# Deeper in the substrate than this, only the orders that travel in it carry power.
SHALLOW_NM = 1e5


@dataclass(frozen=True)
class Beam:
    """Light from one direction, in all the polarizations that its responses need.

    With incoherent layers, `passages` has each run of coherent layers forwards and then backwards,
    from the light onwards. The last run is only crossed forwards.
    """

    light: Light
    rows: tuple[int, ...]  # Its responses, among the problem's
    responses: tuple[Response, ...]
    mixtures: tuple[tuple[Jones, ...], ...]  # For each: the polarizations whose powers are averaged
    passages: tuple[Passage, ...]
    incoherent: tuple[int, ...]  # Those layers, as the light meets them
    depth_nm: float  # Where transmittance is taken, beyond the last face

    @property
    def is_upwards(self) -> bool:
        return self.light.lit_from == "below"

    @property
    def components(self) -> tuple[int, ...]:
        return self.passages[0].components


def jones(polarization: Literal["TE", "TM", "left", "right"], *, is_upwards: bool) -> Jones:
    """Return the amplitude of a wave that travels up or down."""
    if polarization in ("TE", "TM"):
        return (0, 1) if polarization == "TE" else (1, 0)
    return math.sqrt(0.5), math.sqrt(0.5) * (1j if is_upwards == (polarization == "left") else -1j)


def beams_of(
    setup: PeriodicSetup,
    responses: Sequence[Response],
    incoherent: Sequence[int],
    *,
    axis_is_angle: bool,
) -> list[Beam]:
    """Return the beams that the responses need."""
    groups: dict[Light, dict[int, tuple[Jones, ...]]] = {}
    for row, response in enumerate(responses):
        light = response.light or Light()
        is_observed = response.name in (setup.observe or {})
        with located("simulator", *(("observe", response.name) if is_observed else ())):
            _check_response(setup, response, bool(incoherent), axis_is_angle=axis_is_angle)
            mixture = _mixture(setup, response, axis_is_angle=axis_is_angle)
        groups.setdefault(light.model_copy(update={"polarization": None}), {})[row] = mixture
    return [
        _beam(setup, light, {row: responses[row] for row in group}, group, incoherent)
        for light, group in groups.items()
    ]


def _check_response(
    setup: PeriodicSetup, response: Response, has_incoherent: bool, *, axis_is_angle: bool
) -> None:
    light = response.light or Light()
    if response.quantity == "other":
        raise InvalidInputError(
            "Give `observe`, or the problem's `quantity` as a power or a phase."
        )
    if axis_is_angle and light.wavelength_nm is None:
        raise InvalidInputError("An axis of angles needs a wavelength. Add it.", "wavelength_nm")
    if axis_is_angle and light.angle_deg != 0:
        raise InvalidInputError("The axis is the angle. Remove this.", "angle_deg")
    if not axis_is_angle and light.wavelength_nm is not None:
        raise InvalidInputError(
            'The axis gives the wavelength. Remove this, or set `axis_unit` to "deg".',
            "wavelength_nm",
        )
    if response.is_phase and light.polarization == "unpolarized":
        raise InvalidInputError(
            "Unpolarized light has no phase. Choose TE, TM, left or right.", "polarization"
        )
    if response.is_phase and has_incoherent:
        raise InvalidInputError(
            "Light that crossed an incoherent layer has no phase. Make that layer the substrate, "
            'or give it `"coherent": true`.',
            "quantity",
        )
    m, n = response.order or (0, 0)
    if (m or n) and not setup.shapes:
        raise InvalidInputError("Films have only order 0. Remove this, or add a pattern.", "order")
    if n and not setup.is_two_dimensional:
        raise InvalidInputError("Ridges diffract along x alone. Give one number.", "order")


def _mixture(setup: PeriodicSetup, response: Response, *, axis_is_angle: bool) -> tuple[Jones, ...]:
    light = response.light or Light()
    is_indifferent = (
        not axis_is_angle
        and light.angle_deg == 0
        and response.analyzer is None
        and response.order in (None, (0, 0))
        and _is_isotropic(setup)
    )
    if light.polarization in (None, "unpolarized") and is_indifferent:
        return ((1, 0),)
    if light.polarization is None:
        raise InvalidInputError(
            "The polarization makes a difference here. Give TE, TM, unpolarized, left or right.",
            "polarization",
        )
    if light.polarization == "unpolarized":
        return (1, 0), (0, 1)
    return (jones(light.polarization, is_upwards=light.lit_from == "below"),)


def _is_isotropic(setup: PeriodicSetup) -> bool:
    """Say whether every design is unchanged by a quarter or a sixth of a turn."""
    kinds = ("disc", "ring") + ("rectangle", "cross") * (setup.lattice == "rectangular")
    periods = set(setup.period_nm) if isinstance(setup.period_nm, tuple) else {setup.period_nm}
    return not setup.shapes or (
        len(periods) == 1
        and len({shape.centre_nm for shape in setup.shapes}) == 1
        and all(
            shape.shape in kinds and shape.length_nm in (None, shape.width_nm or setup.width_nm)
            for shape in setup.shapes
        )
    )


def _beam(
    setup: PeriodicSetup,
    light: Light,
    responses: dict[int, Response],
    mixtures: dict[int, tuple[Jones, ...]],
    incoherent: Sequence[int],
) -> Beam:
    is_upwards, stack, media = light.lit_from == "below", setup.stack, setup.media
    layers = list(range(len(stack)))[:: -1 if is_upwards else 1]
    thick = [layer for layer in layers if layer in incoherent]
    far = media.index(setup.superstrate if is_upwards else setup.substrate)
    between = [SOURCE, *(media.index(stack[x].material or setup.substrate) for x in thick), far]
    ends = [-1, *map(layers.index, thick), len(layers)]
    depth_nm = 0.0 if is_upwards else 1000 * setup.substrate_depth_um
    amplitudes = np.array([each for mixture in mixtures.values() for each in mixture])
    components = tuple(each for each in (TM, TE) if amplitudes[:, each].any())
    later = (TM, TE) if setup.shapes else components
    absorbing = {layers.index(x.layer) for x in responses.values() if x.layer is not None}
    wanted = absorbing | {place + 1 for place in absorbing}

    passages = []
    for run, (before, after) in enumerate(itertools.pairwise(ends)):
        own, (near, beyond) = tuple(layers[before + 1 : after]), between[run : run + 2]
        faces = tuple(sorted(place - before - 1 for place in wanted if before < place <= after))
        is_last = run == len(thick)
        # Close to a pattern, an absorbing substrate also takes power from evanescent orders.
        deep = (len(own) + 1,) * (is_last and bool(setup.shapes) and depth_nm < SHALLOW_NM)
        passages.append(
            Passage(
                near,
                own,
                beyond,
                is_upwards,
                later if run else components,
                faces + deep,
                depth_nm,
                run > 0,
            )
        )
        if not is_last:
            mirrored = tuple(len(own) - face for face in faces)
            passages.append(
                Passage(beyond, own[::-1], near, not is_upwards, later, mirrored, 0, True)
            )
    return Beam(
        light,
        tuple(responses),
        tuple(responses.values()),
        tuple(mixtures.values()),
        tuple(passages),
        tuple(thick),
        depth_nm,
    )
