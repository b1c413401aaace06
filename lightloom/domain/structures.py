"""Materials, and the structures that the grating solver simulates."""

from typing import Annotated, Literal

from pydantic import Field

from lightloom.domain.values import Number, Polarization, Value


class ConstantMaterial(Value):
    """A refractive index n + ik that is the same at every wavelength."""

    n: float = Field(gt=0)
    k: float = Field(0.0, ge=0, description="Positive for loss.")


# A string is a page of refractiveindex.info, as shelf/book/page.
Material = str | ConstantMaterial
AIR = ConstantMaterial(n=1)

# A string names the parameter that sets the length.
LengthNm = str | Annotated[float, Field(ge=0)]
LengthUm = Annotated[Number, Field(ge=1e-3, le=1e6)]


class GratingLayer(Value):
    """A ridge with air beside it, or a continuous film."""

    shape: Literal["ridge", "film"]
    material: Material
    thickness_nm: LengthNm


class Grating(Value):
    """A one-dimensional grating, lit from air at normal incidence. Layers are listed top first."""

    period_nm: LengthNm
    width_nm: LengthNm
    layers: tuple[GratingLayer, ...]
    substrate: Material
    polarization: Polarization
    mesh_level: int = Field(
        ge=0, description="A mesh that meets the default accuracy throughout the problem's bounds."
    )

    @property
    def materials(self) -> list[Material]:
        """Each material other than air, once."""
        used = [self.substrate, *(layer.material for layer in self.layers)]
        return [material for material in dict.fromkeys(used) if material != AIR]
