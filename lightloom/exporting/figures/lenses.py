"""The pictures of a lens: its library, its layout and its focus."""

import numpy as np
from matplotlib.axes import Axes

from lightloom.exporting.figures.canvas import Canvas, literal, new_figure
from lightloom.exporting.figures.styles import COLOURS
from lightloom.lenses.contract.results import FigureName, Image, LibraryReport, Metalens


def draw_lens(lens: Metalens, name: FigureName) -> Canvas:
    """Return one of the figures that a result links to."""
    return {"library": _library, "layout": _layout, "focus": _focus}[name](lens)


def _library(lens: Metalens) -> Canvas:
    report = lens.library
    is_used, is_solved = np.array(report.counts) > 0, np.array(report.is_solved)
    with new_figure(9, 3.8) as figure:
        left, right = figure.subplots(1, 2)
        (name, sizes), *others = ((x, np.array(values)) for x, values in report.sizes.items())
        for axes, curves, label in (
            (left, report.phase_deg, "phase (deg)"),
            (right, report.transmittance, "power"),
        ):
            if others:
                dots = axes.scatter(
                    sizes,
                    others[0][1],
                    np.where(is_used, 30, 6),
                    curves[0],
                    cmap="twilight" if axes is left else "viridis",
                )
                figure.colorbar(dots, label=label)
                axes.set(xlabel=_label(report, name), ylabel=_label(report, others[0][0]))
                continue
            for row, (values, focus) in enumerate(
                zip(np.array(curves), lens.wavelengths, strict=True)
            ):
                colour = COLOURS[row % len(COLOURS)]
                axes.plot(
                    sizes, values, ".", color=colour, ms=2, label=f"{focus.wavelength_nm:g} nm"
                )
                axes.plot(sizes[is_solved], values[is_solved], "o", color=colour, ms=5, mfc="none")
                axes.plot(sizes[report.is_resonant], values[report.is_resonant], "kx", ms=4)
            axes.set(xlabel=_label(report, name), ylabel=label)
        if not others:
            right.set_ylim(0, 1.03)
            right.legend(markerscale=4)
        key = "large dots are in use" if others else "circles are solved, crosses resonant"
        figure.suptitle(f"The library covers {report.coverage_deg:.0f}°; {key}", size="medium")
        return figure


def _layout(lens: Metalens) -> Canvas:
    with new_figure(6, 5) as figure:
        axes = figure.subplots()
        _show(axes, lens.layout, _label(lens.library, next(iter(lens.library.sizes))), "viridis")
        title = f"The middle of the {lens.elements:,} elements"
        axes.set(xlabel="x (µm)", ylabel="y (µm)", aspect="equal", title=title)
        return figure


def _focus(lens: Metalens) -> Canvas:
    has_focus = lens.focus_um is not None
    x, y = ("x (µm)", "y (µm)") if has_focus else ("direction sine, x", "direction sine, y")
    intensity = f"intensity / {'incident' if has_focus else 'peak'}"
    width = f"{lens.fwhm_um:.3g} µm" if has_focus else f"{lens.fwhm_deg or 0:.3g}°"
    efficiency = f"efficiency {lens.efficiency:.1%} approximate"
    if lens.checked_efficiency is not None:
        efficiency += f", {lens.checked_efficiency:.1%} checked"
    with new_figure(9, 6.4 if has_focus else 3.6) as figure:
        plane, cut, *others = figure.subplots(2 if has_focus else 1, 2).ravel()
        figure.suptitle(
            f"{lens.wavelength_nm:g} nm: FWHM {width}, Strehl {lens.strehl:.3f}, {efficiency}",
            size="medium",
        )
        _show(plane, lens.focal_plane, intensity)
        plane.set(xlabel=x, ylabel=y, aspect="equal")
        plane.locator_params(nbins=5)
        cut.plot(lens.focal_cut.x, lens.focal_cut.y)
        cut.set(xlabel=x, ylabel=intensity)
        if lens.axial_plane and (foci := lens.focus_by_wavelength):
            axial, chromatic = others
            _show(axial, lens.axial_plane, intensity)
            axial.set(xlabel="z (µm)", ylabel=x)
            chromatic.plot(foci.x, foci.y, ".-")
            chromatic.set(xlabel="wavelength (nm)", ylabel="focus (µm)")
        return figure


def _show(axes: Axes, image: Image, label: str, colours: str = "inferno") -> None:
    mesh = axes.pcolormesh(image.x, image.y, np.array(image.values, float), cmap=colours)
    axes.figure.colorbar(mesh, label=label)


def _label(report: LibraryReport, name: str) -> str:
    return literal(f"{name} ({report.units[name]})" if report.units[name] else name)
