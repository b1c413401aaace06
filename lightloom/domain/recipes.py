"""How networks are shaped and trained."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from lightloom.domain.values import Count, NonNegative, Number, Positive, Value, parse

Widths = Annotated[tuple[Annotated[Count, Field(le=1024)], ...], Field(min_length=1, max_length=16)]
Epochs = Annotated[Count, Field(le=100_000)]
BatchSize = Annotated[Count, Field(le=65_536)]
Optimizer = Literal["soap", "adam"]
Growth = Literal["TL1", "TL2"]
MixtureLoss = Literal["exact", "paper"]
Schedule = Literal["cosine", "constant"]


class Recipe(Value):
    """The settings of one run of the training loop."""

    epochs: Epochs
    batch_size: BatchSize
    optimizer: Optimizer = "soap"
    learning_rate: Positive
    schedule: Schedule = "cosine"
    weight_decay: NonNegative = 0.0
    patience: Count = Field(description="Stop after this many epochs with no better validation.")
    seconds: Positive | None = Field(None, description="A time budget.")


class RecipeChanges(Value):
    """Settings to use in place of the defaults, which suit the dataset's size."""

    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    optimizer: Optimizer | None = None
    learning_rate: Positive | None = None
    schedule: Schedule | None = None
    weight_decay: NonNegative | None = None
    patience: Count | None = None
    seconds: Positive | None = Field(None, description="A time budget, shared by the networks.")

    def apply(self, recipe: Recipe) -> Recipe:
        return recipe.model_copy(update=self.model_dump(exclude_none=True))


class SpectralArchitecture(Value):
    """A mixture density network, spectrum to designs, and a surrogate, design to spectrum."""

    family: Literal["spectral"] = "spectral"
    components: Count = Field(10, le=100, description="K, the number of Gaussians.")
    mixture_widths: Widths = (150, 240, 300, 300, 150)
    autoencoder: bool = Field(False, description="The mixture reads a code of 10 numbers.")
    growth: Growth | None = Field(None, description="Reach K from 1, a component at a time.")
    choose_components: bool = Field(
        False, description="Keep the K, up to `components`, that validates best."
    )
    loss: MixtureLoss = Field("exact", description="`paper` adds 1e-5 inside the logarithm.")
    dropout: Number = Field(0.0, ge=0, lt=1, description="After the mixture's widest layer.")
    input_noise: Number = Field(
        0.01, ge=0, le=1, description="Added to the mixture's training spectra."
    )
    surrogate_widths: Widths = (192, 192, 192, 192, 192)

    @model_validator(mode="before")
    @classmethod
    def _suit_autoencoder(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("autoencoder") is True:
            return {"mixture_widths": (100, 200, 300, 300, 150), **fields}
        return fields

    @property
    def networks(self) -> tuple[str, ...]:
        return ("surrogate", *["autoencoder"] * self.autoencoder, "mixture")


class ArrayArchitecture(Value):
    """The physics network, from the polarizabilities of blocks to their dipoles."""

    family: Literal["array"] = "array"
    width: Count = Field(40, le=256)
    rounds: Count = Field(4, le=16, description="Rounds of scattering between the blocks.")

    @property
    def networks(self) -> tuple[str, ...]:
        return ("field",)


Architecture = Annotated[SpectralArchitecture | ArrayArchitecture, Field(discriminator="family")]


def architecture_for(family: str, changes: Mapping[str, Any]) -> Architecture:
    """Return a family's default architecture, with some settings changed."""
    if family == "spectral":
        return parse(SpectralArchitecture, changes)
    return parse(ArrayArchitecture, changes)
