"""The service's answers, with numpy arrays for their numbers. They show themselves, and plot."""

# Each class narrows a few fields of the domain's answer, and inherits all the others.
# mypy: disable-error-code="assignment"

from typing import TYPE_CHECKING, Any

from pydantic import Field

from lightloom.arrays.contract import designs as array_designs
from lightloom.arrays.contract import far_fields
from lightloom.client.encoding import FilePath
from lightloom.client.shown import Array, ComplexArray, Curves, Shown, saved
from lightloom.design.contract import designs, measurements, spectra, suggestions, yields
from lightloom.design.contract.bands import Band
from lightloom.exporting import summaries
from lightloom.exporting.labels import with_unit
from lightloom.exporting.summaries import Summary, Table
from lightloom.importing.contract import files
from lightloom.periodic.contract import fields as cross_sections
from lightloom.problems.material_index import IndexCurve
from lightloom.problems.values import Value, optional

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fields(cross_sections.Fields, Shown):
    """The fields in a cross-section, with shape (vertical, horizontal)."""

    horizontal_nm: Array
    vertical_nm: Array
    electric: Array
    magnetic: Array
    absorbed_per_nm: Array

    def summary(self) -> Summary:
        return [summaries.field_facts(self)]

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw |E|², |H|² and the absorbed power. A `path` saves the figure."""
        from lightloom.exporting.figures.fields import draw_fields

        return saved(draw_fields(self), path)


class Spectrum(spectra.SpectrumAnswer, Shown):
    """The spectrum of one design."""

    axis: Array
    spectrum: Curves
    uncertainty: Curves | None = None
    fields: Fields | None = optional()

    def summary(self) -> Summary:
        return summaries.spectrum_summary(self)

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw it with any bands and resonances. A `path` saves it, as PNG, SVG or PDF."""
        from lightloom.exporting.figures.spectra import draw_spectrum

        return saved(draw_spectrum(self), path)


class Fit(measurements.Fit):
    """A candidate as the explanation of a measurement."""

    spectrum: Curves


class Candidate(designs.Candidate):
    """One design, and how close it comes."""

    spectrum: Curves
    uncertainty: Curves | None = None
    fit: Fit | None = None


class Proposal(designs.Proposal, Shown):
    """The candidates for one target, best first."""

    axis: Array
    candidates: list[Candidate]
    request: dict[str, Any] = Field({}, exclude=True, repr=False, description="What was asked.")

    @property
    def source(self) -> dict[str, Any]:
        """The `model` or the `problem` that was asked, as keywords for another request."""
        return {name: self.request[name] for name in ("model", "problem") if name in self.request}

    def summary(self) -> Summary:
        return summaries.proposal_summary(self)

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the first six candidates over the target. A `path` saves the figure."""
        from lightloom.exporting.figures.spectra import draw_proposal

        target = self.request.get("spectrum")
        return saved(draw_proposal(self, target, self.request.get("axis", self.axis)), path)


class Yield(yields.YieldAnswer, Shown):
    """The share of devices that meet every band, and what decides it."""

    axis: Array
    spread: dict[str, Curves]
    bands: tuple[Band, ...] = Field((), exclude=True, description="Those that were asked for.")

    def summary(self) -> Summary:
        return summaries.yield_summary(self)

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the spread of the devices' spectra over the bands. A `path` saves the figure."""
        from lightloom.exporting.figures.spectra import draw_yield

        return saved(draw_yield(self, self.bands), path)


class Suggestions(suggestions.Suggestions, Shown):
    """The designs to simulate next, the most useful first."""

    def summary(self) -> Summary:
        headings = [with_unit(name, unit) for name, unit in self.units.items()]
        rows = [[*map(each.design.get, self.units), each.uncertainty] for each in self.designs]
        return [Table([*headings, "uncertainty"], rows)]


class Pattern(far_fields.Pattern):
    """The far field in all directions, with shape (theta, phi)."""

    theta_deg: Array
    phi_deg: Array
    amplitude_um: Array
    f_theta_um: ComplexArray
    f_phi_um: ComplexArray


class FarField(far_fields.FarFieldAnswer, Shown):
    """One cut through the far field."""

    theta_deg: Array
    amplitude_um: Array
    pattern: Pattern | None = None

    def summary(self) -> Summary:
        return summaries.far_field_summary([self])

    def plot(self, path: FilePath | None = None, *, db: bool = False) -> "Figure":
        """Draw the cut and any pattern, as |F| or in dB. A `path` saves the figure."""
        from lightloom.exporting.figures.far_fields import draw_far_fields

        return saved(draw_far_fields([self], in_db=db), path)


class Comparison(Value, Shown):
    """The surrogate beside the solver. The times include the round trip, and any pattern."""

    surrogate: FarField
    solver: FarField
    surrogate_seconds: float
    solver_seconds: float
    mare: float = Field(description="The mean of |surrogate − solver| / solver.")

    def summary(self) -> Summary:
        facts = {
            "surrogate's MARE": f"{self.mare:.2%}",
            "surrogate's time": f"{1000 * self.surrogate_seconds:.0f} ms",
            "solver's time": f"{1000 * self.solver_seconds:.0f} ms",
        }
        return [*summaries.far_field_summary([self.solver, self.surrogate]), facts]

    def plot(self, path: FilePath | None = None, *, db: bool = False) -> "Figure":
        """Draw both cuts, and any pattern, as |F| or in dB. A `path` saves the figure."""
        from lightloom.exporting.figures.far_fields import draw_far_fields

        return saved(draw_far_fields([self.solver, self.surrogate], in_db=db), path)


class ArrayLayout(array_designs.ArrayDesign, Shown):
    """The best layout that an `array-design` job found."""

    geometry: Array
    far_field: FarField

    def summary(self) -> Summary:
        rows = [
            [each.goal, each.theta_deg, each.phi_deg, each.amplitude_um, each.uniform_amplitude_um]
            for each in self.directions
        ]
        table = Table(["goal", "θ (deg)", "φ (deg)", "|F| (µm)", "of a uniform array"], rows)
        facts = {"gain": self.gain, "error against the target": self.target_error}
        return [table, facts] if rows else [facts]

    def plot(self, path: FilePath | None = None, *, db: bool = False) -> "Figure":
        """Draw its far field. A `path` saves the figure."""
        return self.far_field.plot(path, db=db)


class Curve(files.Curve):
    """One response of one run in a file."""

    axis: Array
    values: Array


class Preview(files.Preview, Shown):
    """What a file would give."""

    curves: list[Curve]

    def summary(self) -> Summary:
        questions = {f"question {at}": text for at, text in enumerate(self.questions, start=1)}
        return [summaries.preview_facts(self) | questions]

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw its first curves. A `path` saves the figure."""
        from lightloom.exporting.figures.spectra import draw_preview

        return saved(draw_preview(self), path)


class Index(IndexCurve):
    """A material's refractive index n + ik at each point."""

    axis: Array
    n: Array
    k: Array


class Trained(Value, Shown):
    """A new model's id and held-out scores. Fine-tuning adds those to compare them with."""

    model: str
    scores: dict[str, float]
    response_scores: dict[str, dict[str, float]] | None = None
    parent_scores: dict[str, float] | None = None
    scratch_scores: dict[str, float] | None = None
    warnings: list[str] = []

    def summary(self) -> Summary:
        columns = {
            "fine-tuned" if self.parent_scores else "trained": self.scores,
            "from scratch": self.scratch_scores,
            "parent": self.parent_scores,
        }
        shown = {title: scores for title, scores in columns.items() if scores}
        rows = [
            [name, *(f"{each[name]:.3g}" if name in each else None for each in shown.values())]
            for name in self.scores
        ]
        return [{"model": self.model}, Table(["held-out score", *shown], rows)]
