"""A problem's `simulator`: a periodic structure, its light, and what is observed of it."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from lightloom.problems.light import Light
from lightloom.problems.materials import VariableMaterial
from lightloom.problems.responses import MAX_RESPONSES, Observation, Quantity, Response
from lightloom.problems.structures import Structure
from lightloom.problems.values import optional

Location = tuple[str | int, ...]

# Format version 1 kept the findings of a convergence check here, and users' saved problems do too.
_FINDINGS = ("mesh_level", "is_mesh_proven", "unconverged")


class PeriodicSetup(Light, Structure):
    """Films, gratings or two-dimensional cells under a plane wave."""

    observe: dict[Annotated[str, Field(min_length=1, max_length=100)], Observation] | None = (
        optional("The responses, by name.", min_length=1, max_length=MAX_RESPONSES)
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_findings(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if name not in _FINDINGS}

    @model_validator(mode="after")
    def _check_observations(self) -> Self:
        for name, each in (self.observe or {}).items():
            if each.quantity == "absorbance" and (each.order is not None or each.analyzer):
                raise ValueError(f"{name!r}: absorbed light has no `order` or `analyzer`.")
            if each.layer is not None and each.quantity != "absorbance":
                raise ValueError(f"{name!r}: only absorbance has a `layer`. Remove it.")
            if each.layer is not None and not 0 <= each.layer < len(self.stack):
                raise ValueError(
                    f"{name!r}: there are {len(self.stack)} layers, counted from 0 at the top, so "
                    f"there is no `layer` {each.layer}."
                )
        return self

    def __hash__(self) -> int:
        return hash((self.period_nm, self.layers, self.substrate, tuple(self.observe or ())))

    def response(self, name: str, quantity: Quantity) -> Response:
        """Return an entry of `observe` with all its light or, if there is none, a `quantity`."""
        light = {field: getattr(self, field) for field in Light.model_fields}
        if (entry := (self.observe or {}).get(name)) is None:
            return Response(name, quantity, Light.model_construct(**light))
        light |= {field: value for field, value in entry if field in light and value is not None}
        order = (entry.order, 0) if isinstance(entry.order, int) else entry.order
        return Response(
            name, entry.quantity, Light.model_construct(**light), order, entry.layer, entry.analyzer
        )

    def expressions(self) -> Iterator[tuple[Location, str, str]]:
        """Yield each expression with its location and its unit."""
        return _expressions(self, (), None)


def _expressions(part: Any, location: Location, unit: str | None) -> Iterator[Any]:
    """A field holds expressions if its name ends in a unit, or if it is an index."""
    if isinstance(part, str) and unit is not None:
        yield location, part, unit
    elif isinstance(part, BaseModel):
        for name, value in part:
            own = next((each for each in ("nm", "deg") if name.endswith(f"_{each}")), None)
            own = "" if isinstance(part, VariableMaterial) else own
            yield from _expressions(value, (*location, name), own)
    elif isinstance(part, tuple | dict):
        for key, value in part.items() if isinstance(part, dict) else enumerate(part):
            if not isinstance(value, float):
                yield from _expressions(value, (*location, key), unit)
