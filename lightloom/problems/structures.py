"""The geometry and materials of a layered periodic structure, with no light and no mesh."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from lightloom.problems.materials import AIR, Medium, VariableMaterial
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import (
    Count,
    Expression,
    Floats,
    Number,
    Value,
    one_or_several,
    optional,
)

MAX_LAYERS, MAX_SHAPES = 500, 64  # Layers are counted with their repeats written out.
COHERENCE_WAVELENGTHS = 200

ShapeName = Literal["ridge", "disc", "rectangle", "cross", "ring"]
# One value, or one along x and one along y.
OneOrTwo = Annotated[
    Annotated[Expression, Tag("[one]")]
    | Annotated[tuple[Expression, Expression], Tag("[several]")],
    Discriminator(one_or_several),
]

_PLACEMENT = {"width_nm", "centre_nm", "wall_angle_deg"}
_FIELDS_TAKEN = {
    "film": set(),
    "ridge": _PLACEMENT,
    "disc": _PLACEMENT | {"rotation_deg", "length_nm"},
    "rectangle": _PLACEMENT | {"rotation_deg", "length_nm", "corner_radius_nm"},
    "cross": _PLACEMENT | {"rotation_deg", "length_nm", "arm_nm"},
    "ring": _PLACEMENT | {"rotation_deg", "arm_nm"},
}
_SIZE_FIELDS = sorted(set().union(*_FIELDS_TAKEN.values()))


class _Pattern(Value):
    """What a layer and each of its shapes can state. Sizes hold at half height."""

    shape: ShapeName | Literal["film"] | None = optional()
    material: Medium | None = optional()
    width_nm: Expression | None = optional("Along x: a diameter, or a cross from end to end.")
    length_nm: Expression | None = optional("Along y. By default the width.")
    arm_nm: Expression | None = optional("Across one arm of a cross, or the wall of a ring.")
    corner_radius_nm: Expression | None = optional("Of a rectangle.")
    centre_nm: OneOrTwo | None = optional("x, or [x, y]. By default the origin.")
    rotation_deg: Expression | None = optional("About the centre, from +x towards +y.")
    wall_angle_deg: Expression | None = optional("90 is upright, and less is narrower at the top.")

    def _check_shape(self) -> None:
        if self.shape is None or self.material is None:
            raise ValueError("Give a `shape` and its `material`.")
        for name in _SIZE_FIELDS:
            if getattr(self, name) is not None and name not in _FIELDS_TAKEN[self.shape]:
                raise ValueError(f"A {self.shape} has no `{name}`. Remove it.")
        if "arm_nm" in _FIELDS_TAKEN[self.shape] and self.arm_nm is None:
            raise ValueError(f"A {self.shape} needs `arm_nm`. Add it.")


class Shape(_Pattern):
    """One of several shapes in a layer. What it leaves out, it takes from that layer."""

    shape: ShapeName | None = optional()


class Layer(_Pattern):
    """A continuous film, or shapes in a background."""

    thickness_nm: Expression
    background: Medium | None = optional("Beside the shapes. By default the superstrate.")
    shapes: tuple[Shape, ...] | None = optional(
        "Several shapes in one layer.", min_length=1, max_length=MAX_SHAPES
    )
    coherent: bool | None = optional(
        "If false, powers add in this film, not fields. That is the default for a fixed optical "
        f"thickness above {COHERENCE_WAVELENGTHS} of the longest wavelength."
    )

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.shape == "film" and (self.shapes or self.background is not None):
            raise ValueError("A film has no `shapes` or `background`. Remove them.")
        if self.shape != "film" and self.coherent is False:
            raise ValueError("Only a film can be incoherent. Remove `coherent`.")
        for each in self.inclusions or (self,):
            each._check_shape()
        return self

    @property
    def inclusions(self) -> tuple[Shape, ...]:
        """The shapes in the background, each with all that the layer states for it."""
        if self.shape == "film":
            return ()
        own = {name: getattr(self, name) for name in Shape.model_fields}
        return tuple(
            Shape.model_construct(**own | {name: x for name, x in shape if x is not None})
            for shape in self.shapes or (Shape(),)
        )

    def is_coherent(self, wavelength_nm: Floats) -> bool:
        """Say whether fields add in the layer, for a problem with these wavelengths."""
        if self.coherent is not None:
            return self.coherent
        if self.shape != "film" or self.material is None or isinstance(self.thickness_nm, str):
            return True
        longest_nm = wavelength_nm.max(keepdims=True)
        if isinstance(self.material, VariableMaterial):
            index = 1.0 if isinstance(self.material.n, str) else self.material.n
        else:
            index = np.sqrt(permittivity(self.material, longest_nm)).real.item()
        return bool(index * self.thickness_nm <= COHERENCE_WAVELENGTHS * longest_nm.item())


class Repeat(Value):
    """Some layers, several times over."""

    repeat: Count = Field(le=MAX_LAYERS)
    layers: tuple["LayerOrRepeat", ...] = Field(min_length=1, max_length=MAX_LAYERS)


def _layer_kind(layer: Any) -> str:
    is_repeat = "repeat" in layer if isinstance(layer, dict) else isinstance(layer, Repeat)
    return "[repeat]" if is_repeat else "[layer]"


LayerOrRepeat = Annotated[
    Annotated[Layer, Tag("[layer]")] | Annotated[Repeat, Tag("[repeat]")],
    Discriminator(_layer_kind),
]
Repeat.model_rebuild()


class Structure(Value):
    """Layers between two half spaces, listed top first. z points into the superstrate."""

    period_nm: OneOrTwo | None = optional("One length, or [along x, along y]. Films need none.")
    width_nm: Expression | None = optional("The width of each shape that gives none.")
    layers: tuple[LayerOrRepeat, ...] = Field((), max_length=MAX_LAYERS)
    substrate: Medium
    superstrate: Medium = AIR
    lattice: Literal["rectangular", "hexagonal"] = "rectangular"
    substrate_depth_um: Number = Field(
        500.0, ge=0, le=1e9, description="Transmittance is the power that is left at this depth."
    )

    @model_validator(mode="after")
    def _check_structure(self) -> Self:
        if (count := _count(self.layers)) > MAX_LAYERS:
            raise ValueError(f"There are {count:,} layers, and the limit is {MAX_LAYERS}.")
        if self.shapes and self.period_nm is None:
            raise ValueError("A patterned layer needs `period_nm`. Add it.")
        if self.width_nm is None and any(shape.width_nm is None for shape in self.shapes):
            raise ValueError("A shape has no `width_nm`. Give it one, or one for all layers.")
        if self.lattice == "hexagonal" and isinstance(self.period_nm, tuple):
            raise ValueError("A hexagonal lattice has one `period_nm`.")
        return self

    @property
    def stack(self) -> tuple[Layer, ...]:
        """The layers, with their repeats written out."""
        return tuple(_written_out(self.layers))

    def with_coherence(self, is_coherent: Callable[[Layer], bool], wavelength_nm: Floats) -> Self:
        """Return it with `coherent` stated wherever the default at these wavelengths differs."""
        stated = {
            layer: layer.changed(coherent=is_coherent(layer))
            for layer in set(self.stack)
            if layer.is_coherent(wavelength_nm) != is_coherent(layer)
        }
        return self.changed(layers=[stated.get(x, x) for x in self.stack]) if stated else self

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Those of every layer."""
        return tuple(shape for layer in dict.fromkeys(self.stack) for shape in layer.inclusions)

    @property
    def is_two_dimensional(self) -> bool:
        return any(shape.shape != "ridge" for shape in self.shapes)

    @property
    def media(self) -> list[Medium]:
        """Each material, once."""
        parts: list[_Pattern] = [*self.stack, *self.shapes]
        used = [
            self.superstrate,
            self.substrate,
            *(part.material for part in parts),
            *(layer.background for layer in self.stack),
        ]
        return [medium for medium in dict.fromkeys(used) if medium is not None]


def _count(layers: Sequence[Layer | Repeat]) -> int:
    return sum(x.repeat * _count(x.layers) if isinstance(x, Repeat) else 1 for x in layers)


def _written_out(layers: Sequence[Layer | Repeat]) -> Iterator[Layer]:
    for each in layers:
        if isinstance(each, Repeat):
            yield from tuple(_written_out(each.layers)) * each.repeat
        else:
            yield each
