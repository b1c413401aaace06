"""The curves and images of a result, as numbers."""

import math
from collections.abc import Sequence

import numpy as np

from lightloom.lenses.contract.results import Curve, Image
from lightloom.lenses.layout import EMPTY
from lightloom.lenses.lens import Focused, Lens
from lightloom.problems.values import Floats

LAYOUT_SIDE, PLANE_SIDE, CUT_POINTS = 161, 61, 201
LAYOUT_TURNS = 0.4  # The most phase between two of the sites that are shown
PLANE_FWHMS, AXIAL_DEPTHS = 3, 3  # To each side of the focus
BAND_SHARE, BAND_POINTS = 0.1, 9  # The focus is followed this far beyond the wavelengths.


def layout_image(lens: Lens) -> Image:
    """Return the first size over as much of the lens as can be thinned without false rings."""
    sites, half = lens.sites, LAYOUT_SIDE // 2
    step = math.ceil(max(sites.shape) // 2 / half)
    while step > 1:
        edge_um = np.array([-half, half]) * step * sites.pitch_um
        sine = np.hypot(*lens.wavefront.sines(edge_um, np.zeros(1))).max()
        if sine * step * sites.pitch_um <= LAYOUT_TURNS * lens.wavelengths_um[0]:
            break
        step -= 1
    shown = step * np.arange(-half, half + 1)
    rows, columns = (shown[np.abs(shown) <= side // 2] + side // 2 for side in sites.shape)
    elements = lens.layout[np.ix_(rows, columns)]
    sizes = lens.library.designs[elements, lens.library.varies.argmax()]
    x_um, y_um = sites.places_um(rows[:, None], columns)
    values = np.where(elements == EMPTY, np.array(None), sizes).tolist()
    return Image(x=_rounded(x_um[len(rows) // 2], 10), y=_rounded(y_um[:, 0], 10), values=values)


def focal_pictures(focused: Focused) -> tuple[Image, Curve]:
    """Return the plane around the spot, and the cut through it along x."""
    spot = focused.spot
    reach = min(PLANE_FWHMS * spot.fwhm, np.abs(spot.view.T - spot.centre).min())
    unit = 1 if focused.figures.focus_um else spot.peak or 1
    x, y = spot.centre[:, None] + np.linspace(-reach, reach, PLANE_SIDE)
    along = np.linspace(x[0], x[-1], CUT_POINTS)
    return (
        _image(x, y, spot.intensity(x, y[:, None]) / unit),
        Curve(x=_rounded(along, 10), y=_rounded(spot.intensity(along, spot.centre[1]) / unit)),
    )


def axial_pictures(focused: Focused, focus_um: float) -> tuple[Image, Curve]:
    """Return the plane of z and x through the spot, and the cut along the axis."""
    spot, pupil = focused.spot, focused.pupil
    depth_um = min(AXIAL_DEPTHS * pupil.depth_um(focus_um), focus_um / 2)
    x_um = spot.centre[0] + np.linspace(-1, 1, 41) * min(2 * spot.fwhm, np.ptp(spot.view[0]) / 2)
    z_um, along_um = (focus_um + np.linspace(-1, 1, n) * depth_um for n in (PLANE_SIDE, CUT_POINTS))
    y_um = spot.centre[1]
    intensity = pupil.intensity_in(np.array([x_um[[0, -1]], [y_um, y_um], z_um[[0, -1]]]))
    return (
        _image(z_um, x_um, intensity(x_um[:, None], y_um, z_um)),
        Curve(x=_rounded(along_um, 10), y=_rounded(intensity(spot.centre[0], y_um, along_um))),
    )


def focus_by_wavelength(lens: Lens, focused: Sequence[Focused]) -> Curve:
    """The zones set a focus, so the elements and the medium stay as at the nearest wavelength."""
    known_nm = np.array(lens.request.reported_nm)
    band_nm = np.linspace(
        (1 - BAND_SHARE) * known_nm.min(), (1 + BAND_SHARE) * known_nm.max(), BAND_POINTS
    )
    wavelengths_nm, foci_um = np.union1d(band_nm.round(6), known_nm), []
    for wavelength_nm in wavelengths_nm:
        figures, pupil, _ = focused[np.abs(known_nm - wavelength_nm).argmin()]
        stretch, focus_um = wavelength_nm / figures.wavelength_nm, figures.focus_um or 0.0
        if stretch != 1:
            focus_um = pupil.brightest_um(pupil.wavelength_um * stretch, (focus_um / stretch,) * 2)
        foci_um.append(focus_um)
    return Curve(x=wavelengths_nm.tolist(), y=foci_um)


def _image(x: Floats, y: Floats, values: Floats) -> Image:
    rows: list[list[float | None]] = [[*_rounded(row)] for row in values]
    return Image(x=_rounded(x, 10), y=_rounded(y, 10), values=rows)


def _rounded(values: Floats, digits: int = 5) -> list[float]:
    """Short numbers keep a stored result small."""
    return [float(f"{each:.{digits}g}") for each in values.tolist()]
