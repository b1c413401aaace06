"""What the `metalens` job answers. The layout itself is drawn again from it when asked for."""

from typing import Literal

from pydantic import Field

from lightloom.problems.structures import Structure
from lightloom.problems.values import Value

FigureName = Literal["library", "layout", "focus"]


class Curve(Value):
    """y against x."""

    x: list[float]
    y: list[float]


class Image(Value):
    """A row of `values` for each y, and in it a value for each x."""

    x: list[float]
    y: list[float]
    values: list[list[float | None]]


class LibraryReport(Value):
    """The elements that there were to choose from. Each inner list has a value for each of them."""

    sizes: dict[str, list[float]] = Field(description="By parameter.")
    shared: dict[str, float] = Field(description="What all elements share, such as their height.")
    units: dict[str, str]
    transmittance: list[list[float]] = Field(description="At each wavelength; or a reflectance.")
    phase_deg: list[list[float]] = Field(description="At each wavelength.")
    is_solved: list[bool] = Field(description="The others are interpolated between those.")
    is_resonant: list[bool] = Field(description="Such elements are not used.")
    counts: list[int] = Field(description="How often the layout uses each.")
    coverage_deg: float = Field(description="360° less the widest gap in the usable phases.")
    mean_transmittance: float = Field(description="Over the layout, at the first wavelength.")
    estimated_error: float | None = Field(description="Of the solver, in a complex amplitude.")


class Focus(Value):
    """The spot at one wavelength, with each element treated as if its neighbours were its twins.

    With no `focal_um` the spot is a beam, and has angles in place of lengths.
    """

    wavelength_nm: float
    strehl: float | None = Field(description="Over a perfect profile that passes the same power.")
    strehl_at_focal: float | None = Field(
        None, description="The same on the axis at `focal_um`, wherever the true focus may be."
    )
    efficiency: float = Field(description="Within three FWHM, over the power on the aperture.")
    transmittance: float = Field(description="All that the elements pass, over the same.")
    focus_um: float | None = Field(None, description="How far from the lens it is brightest.")
    fwhm_um: float | None = None
    centre_um: tuple[float, float] | None = Field(None, description="Its x and y.")
    deflect_deg: float | None = None
    azimuth_deg: float | None = None
    fwhm_deg: float | None = None


class Supercell(Value):
    """One stretch of the layout, repeated as a grating. Efficiencies are of the wanted order."""

    radius_um: float = Field(description="From the axis through the focus.")
    angle_deg: float = Field(description="By which it bends the light.")
    elements: int
    approximate_efficiency: float
    solver_efficiency: float


class Check(Value):
    """How the layout does when neighbours differ, at the first wavelength."""

    supercells: list[Supercell] = []
    estimated_error: float | None = Field(None, description="Of the solver's efficiencies.")
    note: str = Field(description="What was checked, or why nothing was.")


class Recipe(Value):
    """With the request and the library, all that it takes to draw the layout again."""

    cell: Structure
    medium_index: list[float] = Field(description="At each wavelength.")
    weights: list[tuple[float, float]] = Field(
        description="The weight and the overall phase of each wavelength, as a complex number."
    )


class Metalens(Focus):
    """A lens. The figures at the top are those of the first wavelength.

    Intensities are over the incident one. A beam's are over its peak, against direction sines.
    """

    elements: int
    numerical_aperture: float = Field(description="n sin θ of the steepest ray.")
    checked_by: Literal["solver"] | None = Field(description="If null, all is approximate.")
    checked_efficiency: float | None = Field(description="`efficiency`, corrected by the check.")
    check: Check
    wavelengths: list[Focus]
    library: LibraryReport
    layout: Image = Field(description="The first size about the middle, against x and y in µm.")
    focal_plane: Image = Field(description="At the true focus, against x and y in µm.")
    focal_cut: Curve = Field(description="Through the spot, against x in µm.")
    axial_plane: Image | None = Field(description="Against z and then x, in µm.")
    axial_cut: Curve | None = Field(description="Along the axis of the focus, against z in µm.")
    focus_by_wavelength: Curve | None = Field(
        description="µm against nm, with the elements as at the nearest of `wavelengths`."
    )
    gds: str
    csv: str = Field(description="The place and the sizes of every element.")
    figures: dict[str, str]
    recipe: Recipe
    warnings: list[str]
