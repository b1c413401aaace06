"""The result of a `metalens` job."""

from typing import TYPE_CHECKING

from lightloom.client.encoding import FilePath
from lightloom.client.shown import Shown, saved
from lightloom.exporting.summaries import Summary, Table, design_facts
from lightloom.lenses.contract.results import FigureName, Metalens

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = {
    "wavelength_nm": "wavelength (nm)",
    "strehl": "Strehl ratio",
    "strehl_at_focal": "at the wanted focus",
    "efficiency": "efficiency, approximate",
    "fwhm_um": "FWHM (µm)",
    "focus_um": "focus (µm)",
    "deflect_deg": "deflection (deg)",
    "fwhm_deg": "FWHM (deg)",
}


class Lens(Metalens, Shown):
    """A lens and its focus. `client.download` saves its `gds` and its `csv`."""

    def plot(self, path: FilePath | None = None, figure: FigureName = "focus") -> "Figure":
        """Draw its `focus`, its `library` or its `layout`. A `path` saves the figure."""
        from lightloom.exporting.figures.lenses import draw_lens

        return saved(draw_lens(self, figure), path)

    def summary(self) -> Summary:
        shown = [name for name in _COLUMNS if getattr(self, name) is not None]
        rows = [[getattr(each, name) for name in shown] for each in self.wavelengths]
        facts = {
            "elements": f"{self.elements:,}",
            **design_facts(self.library.shared, self.library.units),
            "numerical aperture": self.numerical_aperture,
            "phases covered (deg)": self.library.coverage_deg,
            "efficiency, checked by the solver": self.checked_efficiency,
            "check": self.check.note,
        }
        return [Table([_COLUMNS[name] for name in shown], rows), facts]
