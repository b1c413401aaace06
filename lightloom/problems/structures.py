"""Materials, and the structures that the grating solver simulates."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from lightloom.problems.values import LightPolarization, NonNegative, Number, Positive, Value

MAX_TABLE_ROWS, MAX_LAYERS = 20_000, 50


class ConstantMaterial(Value):
    """A refractive index n + ik that is the same at every wavelength."""

    n: float = Field(ge=1e-3, le=1e4)
    k: float = Field(0.0, ge=0, le=1e6, description="Positive for loss.")


class MaterialTable(Value):
    """A user's own optical constants. They are interpolated linearly, and never extrapolated."""

    name: str = Field("table", max_length=200)
    wavelength_nm: tuple[Positive, ...] = Field(min_length=2, max_length=MAX_TABLE_ROWS)
    n: tuple[NonNegative, ...]
    k: tuple[NonNegative, ...] = Field(description="Positive for loss.")

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if not len(self.wavelength_nm) == len(self.n) == len(self.k):
            raise ValueError("Give `n` and `k` one value for each wavelength.")
        if not all(map(any, zip(self.n, self.k, strict=True))):
            raise ValueError("In one row both `n` and `k` are 0. Remove it.")
        return self

    def __str__(self) -> str:
        return self.name


def _material_kind(material: Any) -> str:
    fields = material if isinstance(material, dict) else getattr(material, "__dict__", None)
    return "[page]" if fields is None else "[table]" if "wavelength_nm" in fields else "[constant]"


# A string is a page of refractiveindex.info, as shelf/book/page.
Material = Annotated[
    Annotated[str, Field(max_length=200), Tag("[page]")]
    | Annotated[ConstantMaterial, Tag("[constant]")]
    | Annotated[MaterialTable, Tag("[table]")],
    Discriminator(_material_kind),
]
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
    layers: tuple[GratingLayer, ...] = Field(min_length=1, max_length=MAX_LAYERS)
    substrate: Material
    polarization: LightPolarization
    mesh_level: int = Field(0, ge=0, le=4, description="The mesh for data and for searches.")
    is_mesh_proven: bool = Field(
        False,
        description="Whether it is accurate throughout the bounds. If not, answers refine it.",
    )
    unconverged: tuple[float, ...] = Field(
        (), description="Points of the axis at which the check of the mesh did not converge."
    )

    @property
    def materials(self) -> list[Material]:
        """Each material other than air, once."""
        used = [self.substrate, *(layer.material for layer in self.layers)]
        return [material for material in dict.fromkeys(used) if material != AIR]
