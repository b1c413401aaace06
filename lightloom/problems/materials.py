"""What things are made of."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Discriminator, Field, Tag, model_validator

from lightloom.problems.values import Expression, NonNegative, Positive, Value

MAX_TABLE_ROWS = 100_000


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


class VariableMaterial(Value):
    """A constant index whose n or k follows the parameters."""

    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [{"required": [x], "properties": {x: {"type": "string"}}} for x in "nk"]
        }
    )

    n: Expression
    k: Expression = 0.0


def _material_kind(material: Any) -> str:
    fields = material if isinstance(material, dict) else getattr(material, "__dict__", None)
    return "[page]" if fields is None else "[table]" if "wavelength_nm" in fields else "[constant]"


def _medium_kind(medium: Any) -> str:
    fields = medium if isinstance(medium, dict) else getattr(medium, "__dict__", {})
    is_variable = any(isinstance(fields.get(name), str) for name in "nk")
    return "[variable]" if is_variable else "[fixed]"


# A string is a page of refractiveindex.info, as shelf/book/page.
Material = Annotated[
    Annotated[str, Field(max_length=200), Tag("[page]")]
    | Annotated[ConstantMaterial, Tag("[constant]")]
    | Annotated[MaterialTable, Tag("[table]")],
    Discriminator(_material_kind),
]
# The material of a part of a periodic structure.
Medium = Annotated[
    Annotated[Material, Tag("[fixed]")] | Annotated[VariableMaterial, Tag("[variable]")],
    Discriminator(_medium_kind),
]
AIR = ConstantMaterial(n=1)
