"""Layouts that cannot exist or that the method does not cover, and those it describes poorly."""

import math

import numpy as np

from lightloom.arrays.dipoles.radiation import lower_index
from lightloom.arrays.dipoles.substrate import ground_of
from lightloom.arrays.elements.polarizability import library_of
from lightloom.arrays.elements.spheres import omitted_shares
from lightloom.problems.array_setup import MAX_ANGLES, ArraySetup
from lightloom.problems.elements import Crosses, Library, Spheres
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

MAX_OMITTED_SHARE = 0.04
# Two neighbours' radii over the distance between their centres: for dipoles, and for order 3.
MAX_FILL, MAX_OCTUPOLE_FILL = 0.8, 0.9
SAME_WAVELENGTH = 1e-4
CLEAR_SHARE = 0.99  # A substrate that passes more of the power needs no remark.
MAX_PITCH_WAVELENGTHS = 4  # In a substrate. The cost of its integrals grows with this.
FEWEST_CUT_ANGLES = 10  # Fewer are single directions, not a picture of the pattern.


def check_layout(
    setup: ArraySetup, sizes: Floats, block: int, affordable_order: int | None = None
) -> tuple[ArraySetup, list[str]]:
    """Refuse sizes, (C, N, M) in blocks, that cannot be solved. Return the set-up and warnings.

    With an `affordable_order`, the order rises to what the spheres need. Those that nearly touch
    gain from every order, so they get that one.
    """
    if not isinstance(setup.elements, Spheres):
        _check_library(library_of(setup.elements), setup.wavelength_um, sizes)
    reach_um = element_reach_um(setup, sizes)
    fill = _check_overlap(reach_um, setup.pitch_um, block)
    warnings = _check_substrate(setup, float(reach_um.max()))
    if not isinstance(setup.elements, Spheres):
        return setup, warnings

    shares = omitted_shares(setup.elements, setup.wavelength_um, sizes)
    order = setup.multipole_order
    if affordable_order and setup.has_multipoles:
        order = max(order, affordable_order if fill > MAX_FILL else 1)
        while order < len(shares) and shares[order - 1] > MAX_OMITTED_SHARE:
            order += 1
        setup = setup if order == setup.multipole_order else setup.changed(multipole_order=order)
    can_rise = setup.has_multipoles and order < len(shares)
    remedy = "Raise `multipole_order`." if can_rise else "Smaller spheres help."
    if shares[order - 1] > MAX_OMITTED_SHARE:
        warnings.append(
            f"Order {order} omits Mie terms that are {shares[order - 1]:.0%} as strong as those it "
            f"keeps, so expect errors of that size or more. {remedy}"
        )
    if fill > (MAX_OCTUPOLE_FILL if order == len(shares) else MAX_FILL):
        warnings.append(
            f"Some spheres fill {fill:.0%} of the distance between their centres. So close "
            f"together they excite Mie terms that order {order} omits. {remedy}"
        )
    return setup, warnings


def element_reach_um(setup: ArraySetup, sizes: Floats) -> Floats:
    """Return how far each element reaches along x and y, which is 0 if that is not known."""
    if isinstance(setup.elements, Spheres | Crosses):
        return np.asarray(sizes[0])
    return np.asarray(setup.elements.half_widths_um(sizes).max(0))


def finest_step_deg(setup: ArraySetup, span_sites: float) -> float:
    """Return half the width of the narrowest beam of an aperture, which sampling must resolve."""
    span_um = span_sites * setup.pitch_um * max(lower_index(setup), 1)
    return math.degrees(setup.wavelength_um / (2 * span_um))


def with_beams_resolved(setup: ArraySetup, elements: tuple[int, int]) -> ArraySetup:
    """Divide each step of the cut evenly, as far as its beams need and its limit allows."""
    if (parts := _step_parts(setup, elements)) == 1:
        return setup
    steps = len(angles := np.unique(setup.theta_deg)) - 1
    parts = min(parts, (MAX_ANGLES - 1) // steps)
    finer = np.interp(np.arange(steps * parts + 1) / parts, np.arange(steps + 1), angles)
    return setup.changed(theta_deg=finer.tolist())


def sampling_warnings(setup: ArraySetup, elements: tuple[int, int]) -> list[str]:
    if (parts := _step_parts(setup, elements)) == 1:
        return []
    return [
        f"The cut's steps can miss beams. Give `theta_deg` in steps {parts} times finer, or ask "
        "the solver for a far field with `resolve_beams` in its place."
    ]


def _step_parts(setup: ArraySetup, elements: tuple[int, int]) -> int:
    """Return into how many parts the cut's steps must be divided to resolve its beams."""
    if len(angles := np.unique(setup.theta_deg)) < FEWEST_CUT_ANGLES:
        return 1
    phi = math.radians(setup.phi_deg)
    span_sites = max(abs(math.sin(phi)) * elements[0], abs(math.cos(phi)) * elements[1])
    return math.ceil(float(np.median(np.diff(angles))) / finest_step_deg(setup, span_sites))


def _check_library(library: Library, wavelength_um: float, sizes: Floats) -> None:
    if abs(wavelength_um / library.wavelength_um - 1) > SAME_WAVELENGTH:
        raise InvalidInputError(
            f"The library holds these elements only at {library.wavelength_um:g} µm. "
            "Upload their polarizabilities at this wavelength to /v1/elements.",
            "wavelength_um",
        )
    for axis, grid in zip(library.sizes, sizes[:, sizes[0] > 0], strict=True):
        if len(outside := grid[(grid < axis[0] * (1 - 1e-9)) | (grid > axis[-1] * (1 + 1e-9))]):
            raise InvalidInputError(
                f"The library holds sizes from {axis[0]:g} to {axis[-1]:g}, not {outside[0]:g}, "
                "and is never extrapolated. Stay within it, or give 0 for an empty site.",
                "geometry",
            )


def _check_overlap(reach_um: Floats, pitch_um: float, block: int) -> float:
    if (fill := 2 * float(reach_um.max()) / pitch_um) <= MAX_FILL:
        return fill  # Not even two of the largest would be close.
    fill, row, column = _tightest_pair(reach_um / pitch_um, block)
    if reach_um.max() > pitch_um and block**2 * np.count_nonzero(reach_um) > 1:
        fill, (row, column) = np.inf, divmod(int(reach_um.argmax()), reach_um.shape[-1])
    if fill > 1 + 1e-12:
        raise InvalidInputError(
            f"The element of radius {reach_um[row, column]:g} µm at row {row}, column {column} "
            f"overlaps a neighbour or its site at a pitch of {pitch_um:g} µm. "
            "Give radii, not diameters, in µm, or raise `pitch_um`.",
            "geometry",
        )
    return fill


def _check_substrate(setup: ArraySetup, reach_um: float) -> list[str]:
    if not (setup.substrate and (ground := ground_of(setup))):
        return []
    lowest_um = max(reach_um, setup.pitch_um / 100)
    if setup.substrate.height_um < lowest_um:
        raise InvalidInputError(
            f"Give at least {lowest_um:g} µm. An element closer to the surface than its own size "
            "is no longer one dipole with its polarizability in vacuum.",
            "substrate",
            "height_um",
        )
    if (ground.index or 1) * setup.pitch_um > MAX_PITCH_WAVELENGTHS * setup.wavelength_um:
        raise InvalidInputError(
            f"The pitch may be at most {MAX_PITCH_WAVELENGTHS} wavelengths in the substrate. "
            "Check both units.",
            "substrate",
        )
    if ground.index:
        if (left := float(ground.survival(0.0)) ** 2) > CLEAR_SHARE:
            return []
        return [
            f"The substrate absorbs: over {setup.substrate_depth_um:g} µm it passes {left:.2g} of "
            "the power along its normal. Give its own `substrate_depth_um`."
        ]
    if setup.substrate.lit_from == "below":
        raise InvalidInputError(
            f"The substrate absorbs all light within {setup.substrate_depth_um:g} µm. Light it "
            "from above, or lower `substrate_depth_um`.",
            "substrate",
            "lit_from",
        )
    return ["The substrate absorbs, so no far field reaches the angles beyond 90°."]


def _tightest_pair(radii: Floats, block: int) -> tuple[float, int, int]:
    """Return the largest sum of two radii over their distance, and the larger element's block."""
    repeat = min(block, 2)
    radii = radii.repeat(repeat, 0).repeat(repeat, 1)
    padded = np.pad(radii, 1, constant_values=-np.inf)
    fill = np.zeros_like(radii)
    for down, right in ((y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y):
        neighbour = np.roll(padded, (down, right), (0, 1))[1:-1, 1:-1]
        is_smaller = (neighbour > 0) & (neighbour <= radii)
        fill = np.maximum(fill, np.where(is_smaller, radii + neighbour, 0) / np.hypot(down, right))
    row, column = np.unravel_index(fill.argmax(), fill.shape)
    return float(fill.max()), int(row) // repeat, int(column) // repeat
