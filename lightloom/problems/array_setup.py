"""The set-up that the array solver simulates."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lightloom.problems.elements import Elements, Spheres
from lightloom.problems.materials import Material
from lightloom.problems.values import Count, LengthUm, Number, Polarization, Value

MAX_ANGLES, MAX_ORDER = 18_001, 3
AngleDeg = Annotated[Number, Field(gt=-90, lt=90)]
AzimuthDeg = Annotated[Number, Field(ge=-360, le=360)]
PolarAngleDeg = Annotated[Number, Field(ge=0, le=180)]
PolarAnglesDeg = Annotated[tuple[PolarAngleDeg, ...], Field(min_length=1, max_length=MAX_ANGLES)]
DepthUm = Annotated[Number, Field(ge=0, le=1e9)]
MultipoleOrder = Annotated[Count, Field(le=MAX_ORDER)]


class Substrate(Value):
    """A material that fills z < 0, under elements whose centres are all at one height."""

    material: Material
    height_um: LengthUm
    lit_from: Literal["above", "below"] = Field(
        "above", description="From below, the wave runs along (−sin a, 0, cos a) in the substrate."
    )


class ArraySetup(Value):
    """A square grid of elements, the plane wave that lights it, and the observed cut."""

    elements: Elements
    pitch_um: LengthUm
    wavelength_um: LengthUm
    angle_deg: AngleDeg
    polarization: Polarization
    phi_deg: AzimuthDeg = 180
    theta_deg: PolarAnglesDeg = tuple(map(float, range(181)))
    multipole_order: MultipoleOrder = 1
    substrate: Substrate | None = None
    substrate_depth_um: DepthUm = 500.0

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.multipole_order > 1 and not self.has_multipoles:
            cause = "a substrate reflects" if self.substrate else "these elements have"
            raise ValueError(
                f"A `multipole_order` above 1 needs spheres in vacuum: {cause} only dipoles. Use 1."
            )
        return self

    @property
    def has_multipoles(self) -> bool:
        return isinstance(self.elements, Spheres) and self.substrate is None

    @property
    def is_along_x(self) -> bool:
        """Whether the observed half-plane is the plane of incidence."""
        return self.phi_deg % 180 == 0


class SetupChanges(Value):
    """Settings to use in place of the problem's."""

    angle_deg: AngleDeg | None = Field(None, description="The wave runs along −(sin a, 0, cos a).")
    polarization: Polarization | None = Field(None, description="TE has E along y.")
    phi_deg: AzimuthDeg | None = Field(None, description="The azimuth of the observed half-plane.")
    pitch_um: LengthUm | None = None
    wavelength_um: LengthUm | None = None
    theta_deg: PolarAnglesDeg | None = Field(None, description="Polar angles from +z.")
    multipole_order: MultipoleOrder | None = Field(
        None, description="By default the lowest whose omitted Mie terms are small."
    )
    substrate: Substrate | None = None
    substrate_depth_um: DepthUm | None = Field(
        None, description="Light enters and leaves the substrate at this depth. By default 500."
    )

    def changes_to(self, setup: Value) -> dict[str, Any]:
        """Return the settings that are given, and differ from those of a set-up."""
        given = {name: getattr(self, name) for name in SetupChanges.model_fields}
        return {
            name: value
            for name, value in given.items()
            if value is not None and value != getattr(setup, name, None)
        }
