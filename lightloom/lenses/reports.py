"""From elements to a finished result: lay the lens out, focus it, check it, and warn."""

import math
from collections.abc import Iterator, Sequence
from typing import get_args

from lightloom.compute.monitor import Monitor
from lightloom.lenses import checks, pictures
from lightloom.lenses.cells import Cell
from lightloom.lenses.contract.results import Check, FigureName, LibraryReport, Metalens, Recipe
from lightloom.lenses.elements import Elements, Survey
from lightloom.lenses.layout import SAMPLE_SITES
from lightloom.lenses.lens import Focused, Lens
from lightloom.lenses.profiles import Wavefront
from lightloom.lenses.sampling import ACCURACY, Sampler
from lightloom.lenses.sites import Sites
from lightloom.lenses.tables import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.structures import Structure

FEWEST_ACROSS, MAX_ELEMENTS = 4, 400_000_000
STEEPEST_SINE = 0.99
BYTES_PER_SITE, WORKING_BYTES = 4, 200 * 2**20
LEAST_COVERAGE_DEG, NOTABLE_LOSS, VECTOR_SINE = 300, 0.05, 0.7
DIFFRACTION_LIMIT = 0.8  # Maréchal's Strehl ratio
APPROXIMATE = "All figures are approximate, and optimistic at steep angles."
MOST_REPORTED = 2000  # Of a larger library, only the elements in use are reported.


def memory_bytes(elements: Elements) -> int:
    """Return what a lens needs beside its solves, or refuse one that cannot be laid out."""
    request = elements.request
    sites = Sites.of(elements.geometry(elements.typical), request)
    if request.diameter_um < FEWEST_ACROSS * max(sites.pitch_um, sites.row_um):
        raise InvalidInputError(
            f"The pitch is {sites.pitch_um:g} µm, and a lens needs {FEWEST_ACROSS} elements "
            "across. Give a larger one, in µm.",
            "diameter_um",
        )
    count = request.diameter_um**2 / sites.area_um2 * (math.pi / 4 if sites.is_round else 1)
    if count > MAX_ELEMENTS:
        raise InvalidInputError(
            f"This has {count:.3g} elements, and the limit is {MAX_ELEMENTS:,}. Give at most "
            f"{request.diameter_um * math.sqrt(MAX_ELEMENTS / count):.0f} µm.",
            "diameter_um",
        )
    if request.focal_um and Wavefront(request).steepest_sine > STEEPEST_SINE:
        raise InvalidInputError(
            f"The edge would bend the light by over {math.degrees(math.asin(STEEPEST_SINE)):.0f}°. "
            "Give a longer one, in µm.",
            "focal_um",
        )
    return BYTES_PER_SITE * math.prod(sites.shape) + WORKING_BYTES


def design_lens(elements: Cell | Table, links: str, monitor: Monitor, spare_bytes: int) -> Metalens:
    """`links` is the path under which the files are served. The check may use `spare_bytes`."""
    request = elements.request
    first = monitor.between(0, 0.4 if request.check and not request.dataset else 1)
    if isinstance(elements, Cell):
        survey = Sampler(elements).survey(first.between(0, 0.5).progress)
    else:
        survey = elements.survey()
    cell = elements.geometry(elements.typical)
    lens, focused = Lens.designed(request, survey.library, cell, elements.medium_index), []
    for column in range(count := len(request.reported_nm)):
        first.progress(0.5 + 0.4 * column / count)
        focused.append(lens.focused(column))
    result = _described(elements, survey, lens, focused, links)
    if not (request.check and isinstance(elements, Cell)):
        why = "A table has no structure to check." if request.dataset else "The check is off."
        return result.changed(check=Check(note=f"{why} {APPROXIMATE}"))
    monitor.show_result(result.model_dump(mode="json"))
    check = checks.check(elements, lens, spare_bytes, monitor.between(0.4, 1).progress)
    if check.supercells:
        efficiency = result.efficiency * checks.correction(lens, check.supercells)
        result = result.changed(checked_by="solver", checked_efficiency=min(efficiency, 1))
    else:
        check = check.changed(note=f"{check.note} {APPROXIMATE}")
    is_sure = check.estimated_error is not None and check.estimated_error <= ACCURACY
    return result.changed(check=check, warnings=result.warnings + [check.note] * (not is_sure))


def _described(
    elements: Elements, survey: Survey, lens: Lens, focused: Sequence[Focused], links: str
) -> Metalens:
    figures = focused[0].figures
    focal_plane, focal_cut = pictures.focal_pictures(focused[0])
    axial_plane = axial_cut = focus_by_wavelength = None
    if figures.focus_um:
        axial_plane, axial_cut = pictures.axial_pictures(focused[0], figures.focus_um)
        focus_by_wavelength = pictures.focus_by_wavelength(lens, focused)
    library = _library_report(elements, survey, lens, figures.transmittance)
    return Metalens(
        **dict(figures),
        elements=int(lens.counts.sum()),
        numerical_aperture=elements.medium_index[0] * lens.wavefront.steepest_sine,
        checked_by=None,
        checked_efficiency=None,
        check=Check(note="The check is still to come."),
        wavelengths=[each.figures for each in focused],
        library=library,
        layout=pictures.layout_image(lens),
        focal_plane=focal_plane,
        focal_cut=focal_cut,
        axial_plane=axial_plane,
        axial_cut=axial_cut,
        focus_by_wavelength=focus_by_wavelength,
        gds=f"{links}/lens.gds",
        csv=f"{links}/lens.csv",
        figures={name: f"{links}/lens/{name}.png" for name in get_args(FigureName)},
        recipe=Recipe(
            cell=Structure(**{x: getattr(elements.structure, x) for x in Structure.model_fields}),
            medium_index=elements.medium_index.tolist(),
            weights=[(each.real, each.imag) for each in lens.chooser.weights.tolist()],
        ),
        warnings=[*survey.warnings, *_warnings(lens, focused, library.coverage_deg)],
    )


def _library_report(
    elements: Elements, survey: Survey, lens: Lens, transmittance: float
) -> LibraryReport:
    whole, designed = survey.library, survey.library.at_first(len(lens.request.designed_nm))
    is_resonant = designed.resonant()
    is_shown = (lens.counts > 0) | (len(whole) <= MOST_REPORTED)
    shown = whole.take(is_shown)
    columns = list(zip(elements.units, shown.designs.T.tolist(), whole.varies, strict=True))
    return LibraryReport(
        sizes={name: values for name, values, varies in columns if varies},
        shared={name: values[0] for name, values, varies in columns if not varies},
        units=dict(elements.units),
        transmittance=shown.transmittance.T.tolist(),
        phase_deg=shown.phase_deg.T.tolist(),
        is_solved=shown.is_solved.tolist(),
        is_resonant=is_resonant[is_shown].tolist(),
        counts=lens.counts[is_shown].tolist(),
        coverage_deg=designed.take(~is_resonant).coverage_deg().min(),
        mean_transmittance=transmittance,
        estimated_error=survey.error,
    )


def _warnings(lens: Lens, focused: Sequence[Focused], coverage_deg: float) -> Iterator[str]:
    if coverage_deg < LEAST_COVERAGE_DEG:
        yield (
            f"The library covers only {math.floor(coverage_deg + 1e-3)}° of phase, so light is "
            "lost to other foci. Use taller elements, a higher index, a wider range of sizes or a "
            "finer `grid`."
        )
    designed = [each.figures for each in focused[: len(lens.request.designed_nm)]]
    weak = [x for x in designed if (x.strehl_at_focal or x.strehl or 1) < DIFFRACTION_LIMIT]
    if len(designed) > 1 and weak:
        yield (
            f"At {', '.join(f'{x.wavelength_nm:g}' for x in weak)} nm the Strehl ratio at the "
            f"wanted focus is under {DIFFRACTION_LIMIT}: the elements cannot serve every "
            "wavelength. Give the cell more free sizes or more height, or use fewer wavelengths."
        )
    sine, sites = lens.wavefront.steepest_sine, lens.sites
    wavelength_um, pitch_um = lens.chooser.wavelengths_um.min(), max(sites.pitch_um, sites.row_um)
    rows_um = sites.row_um if sites.shift_um else pitch_um  # The lattice's widest rows
    sines = lens.wavefront.sines(*sites.sample_um(SAMPLE_SITES))
    loss = 1 - sites.wanted_share(*sines, wavelength_um).mean()
    if loss > NOTABLE_LOSS or 2 * rows_um * sine > wavelength_um:
        yield (
            f"A pitch of {1000 * pitch_um:g} nm is too coarse for this aperture: about {loss:.0%} "
            "of the light goes into other orders of the lattice. Use a pitch under "
            f"{1000 * wavelength_um / (1 + sine) * pitch_um / rows_um:.0f} nm, or bend the "
            "light less."
        )
    if lens.request.focal_um and sine > VECTOR_SINE:
        yield (
            f"Rays meet at up to {math.degrees(math.asin(sine)):.0f}°. The propagation is scalar, "
            "so the real spot is wider than this along the polarization."
        )
