"""How networks are shaped and trained."""

from typing import Annotated, Literal

from pydantic import Field

from lightloom.domain.values import Count, Number, Value

Width = Annotated[Count, Field(le=4096)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)]


class Recipe(Value):
    """The settings of one run of the training loop."""

    epochs: Count = Field(le=1_000_000)
    batch_size: Count = Field(le=65_536)
    optimizer: Literal["soap", "adam"] = "soap"
    learning_rate: Number = Field(gt=0)
    schedule: Literal["cosine", "constant"] = "cosine"
    weight_decay: Number = Field(0.0, ge=0)
    patience: Count = Field(description="Stop after this many epochs with no better validation.")
    seconds: Number | None = Field(None, gt=0, description="A time budget.")


class SpectralArchitecture(Value):
    """A mixture density network, spectrum to designs, and a surrogate, design to spectrum."""

    family: Literal["spectral"] = "spectral"
    components: Count = Field(10, le=100, description="K, the number of Gaussians.")
    mixture_widths: Widths = (150, 240, 300, 300, 150)
    dropout: Number = Field(0.0, ge=0, lt=1, description="After the mixture's widest layer.")
    input_noise: Number = Field(0.01, ge=0, description="Added to the mixture's training spectra.")
    surrogate_widths: Widths = (192, 192, 192, 192, 192)


class ArrayArchitecture(Value):
    """The physics network, from the polarizabilities of blocks to their dipoles."""

    family: Literal["array"] = "array"
    width: Count = Field(40, le=256)
    rounds: Count = Field(4, le=16, description="Rounds of scattering between the blocks.")


Architecture = Annotated[SpectralArchitecture | ArrayArchitecture, Field(discriminator="family")]
