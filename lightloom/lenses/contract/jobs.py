"""The `metalens` job."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from lightloom.design.contract.designs import Narrowing
from lightloom.problems.definitions import ProblemSource
from lightloom.problems.values import Number, Value, Whole, once_each, one_or_several

MAX_WAVELENGTHS, MAX_MAP_SIDE, MAX_CHARGE = 16, 1024, 20

Aperture = Literal["round", "square"]
_LengthNm = Annotated[Number, Field(ge=1, le=1e9)]
_LengthUm = Annotated[Number, Field(ge=1e-2, le=1e9)]
_Signed = Annotated[Number, Field(ge=-1e9, le=1e9)]
_Wavelengths = Annotated[
    tuple[_LengthNm, ...], Field(max_length=MAX_WAVELENGTHS), AfterValidator(once_each)
]
_MapRow = Annotated[tuple[_Signed, ...], Field(min_length=2, max_length=MAX_MAP_SIDE)]
_TABLE_FIELDS = ("pitch_nm", "lattice", "size_means", "medium_index")


class Profile(Value):
    """The aperture, and what the phase across it should do to a plane wave."""

    diameter_um: _LengthUm = Field(description="Or the side of a square aperture.")
    aperture: Aperture = "round"
    focal_um: _LengthUm | None = Field(
        None, description="The distance to the focal plane. With none, the beam goes to infinity."
    )
    offset_um: tuple[_Signed, _Signed] = Field((0, 0), description="The x and y of the focus.")
    deflect_deg: Number = Field(0, gt=-90, lt=90, description="A deflector's beam, from the axis.")
    azimuth_deg: Number = Field(0, ge=-360, le=360, description="Of that beam, from +x towards +y.")
    charge: Whole = Field(
        0, ge=-MAX_CHARGE, le=MAX_CHARGE, description="A vortex: turns of phase from +x through +y."
    )
    phase_map_deg: tuple[_MapRow, ...] | None = Field(
        None,
        min_length=2,
        max_length=MAX_MAP_SIDE,
        description="Your own profile, from edge to edge, with columns along +x and rows along +y. "
        "The other fields then only say where to look.",
    )

    @model_validator(mode="after")
    def _check_profile(self) -> Self:
        if not (self.focal_um or self.deflect_deg or self.charge or self.phase_map_deg):
            raise ValueError("Give `focal_um`, `deflect_deg`, `charge` or `phase_map_deg`.")
        if self.focal_um and self.deflect_deg:
            raise ValueError("To move a focus off the axis, use `offset_um`. Remove `deflect_deg`.")
        if any(self.offset_um) and not self.focal_um:
            raise ValueError("`offset_um` moves a focus. Add `focal_um`, or use `deflect_deg`.")
        if self.phase_map_deg and len(set(map(len, self.phase_map_deg))) > 1:
            raise ValueError("The rows of `phase_map_deg` differ in length. Make them equal.")
        return self


class MetalensJob(Profile, Narrowing):
    """Lay out a lens from a cell or a table, focus it, and check it with the solver."""

    kind: Literal["metalens"]
    problem: ProblemSource | None = Field(None, description="A cell whose sizes are parameters.")
    dataset: str | None = Field(None, description="A table of size, transmittance and phase.")
    wavelength_nm: Annotated[
        Annotated[_LengthNm, Tag("[one]")]
        | Annotated[_Wavelengths, Field(min_length=1), Tag("[several]")],
        Discriminator(one_or_several),
    ] = Field(description="In vacuum. With several, the elements serve them all.")
    also_at_nm: _Wavelengths = Field((), description="Wavelengths to report, but not design for.")
    min_size_nm: Number = Field(0, ge=0, le=1e9, description="The narrowest shape or hole.")
    min_gap_nm: Number = Field(0, ge=0, le=1e9, description="Between neighbouring elements.")
    check: bool = Field(True, description="Solve some periods of the layout as supercells.")
    check_seconds: Number = Field(40, gt=0, le=86_400, description="About the most for that.")
    pitch_nm: _LengthNm | None = Field(None, description="For a `dataset`.")
    lattice: Literal["rectangular", "hexagonal"] | None = Field(
        None, description="For a `dataset`. By default square."
    )
    size_means: Literal["diameter", "radius", "side"] | None = Field(
        None, description="For a `dataset`. By default its column's name says, or else a diameter."
    )
    medium_index: Number | None = Field(
        None, ge=1, le=10, description="For a `dataset`: where the light leaves. By default 1."
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.problem is None) == (self.dataset is None):
            raise ValueError("Give either `problem`, for a cell, or `dataset`, for your own table.")
        if self.dataset is not None and self.pitch_nm is None:
            raise ValueError("A table does not say how far apart its elements are. Add `pitch_nm`.")
        for name in _TABLE_FIELDS if self.dataset is None else ():
            if getattr(self, name) is not None:
                raise ValueError(f"`{name}` is for a `dataset`; a cell states its own. Remove it.")
        return self

    @property
    def designed_nm(self) -> tuple[float, ...]:
        wanted = self.wavelength_nm
        return wanted if isinstance(wanted, tuple) else (wanted,)

    @property
    def reported_nm(self) -> tuple[float, ...]:
        """Those that it is designed for come first."""
        return once_each(self.designed_nm + self.also_at_nm)
