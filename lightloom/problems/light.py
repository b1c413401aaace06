"""The plane wave that lights a periodic structure. Fields vary as exp(−iωt)."""

from typing import Literal

from pydantic import Field

from lightloom.problems.values import Expression, LightPolarization, Value, optional

Side = Literal["above", "below"]


class Light(Value):
    """A direction and a polarization. The problem's axis gives the wavelength, or the angle."""

    polarization: LightPolarization | None = optional(
        "TM has E in the plane of incidence, which is along x at normal incidence and φ = 0. "
        "`left` has positive helicity. It is needed wherever it makes a difference."
    )
    angle_deg: Expression = Field(0.0, description="From the normal, where the light comes from.")
    phi_deg: Expression = Field(0.0, description="The azimuth in which it travels, from +x.")
    lit_from: Side = "above"
    wavelength_nm: Expression | None = optional("For an axis of angles.")
