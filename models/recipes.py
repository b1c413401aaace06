"""How networks are shaped and trained."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lightloom.problems.values import Count, NonNegative, Number, Positive, Value

Widths = Annotated[tuple[Annotated[Count, Field(le=1024)], ...], Field(min_length=1, max_length=16)]
MAX_EPOCHS = 100_000
Epochs = Annotated[Count, Field(le=MAX_EPOCHS)]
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

    def steps(self, rows: int) -> int:
        return self.epochs * math.ceil(rows / self.batch_size)


class RecipeChanges(Value):
    """Settings to use in place of the defaults, which suit the dataset's size."""

    epochs: Epochs | None = None
    steps: Count | None = Field(None, le=10**7, description="In place of `epochs`.")
    batch_size: BatchSize | None = None
    optimizer: Optimizer | None = None
    learning_rate: Positive | None = None
    schedule: Schedule | None = None
    weight_decay: NonNegative | None = None
    patience: Count | None = None
    seconds: Positive | None = Field(
        None, description="A time budget, which the stages share equally."
    )

    def apply(self, recipe: Recipe, rows: int) -> Recipe:
        changes = self.model_dump(exclude_none=True, exclude={"steps"})
        if self.steps and not self.epochs:
            changes["epochs"] = epochs_for(self.steps, rows, self.batch_size or recipe.batch_size)
        if "epochs" in changes:
            changes.setdefault("patience", max(changes["epochs"] // 2, 5))
        return recipe.model_copy(update=changes)

    def with_time_share(self, share: float) -> Self:
        return self.model_copy(update={"seconds": self.seconds and self.seconds * share})


def epochs_for(steps: int, rows: int, batch_size: int) -> int:
    return min(math.ceil(steps / math.ceil(rows / batch_size)), MAX_EPOCHS)


class SpectralArchitecture(Value):
    """A mixture density network, spectrum to designs, and a surrogate, design to spectrum."""

    name: Literal["mixture"] = "mixture"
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
    members: int = Field(
        0, ge=0, le=16, description="Of an ensemble. It has 6 with few samples or with no solver."
    )
    member_widths: Widths = (96, 96, 96, 96)

    @model_validator(mode="before")
    @classmethod
    def _suit_autoencoder(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("autoencoder") is True:
            return {"mixture_widths": (100, 200, 300, 300, 150), **fields}
        return fields

    @property
    def networks(self) -> tuple[str, ...]:
        ensemble = ("parent", "ensemble", "ensemble_on_all") * bool(self.members)
        return (*ensemble, "surrogate", *["autoencoder"] * self.autoencoder, "mixture")


class PhysicsArchitecture(Value):
    """The physics network, from the polarizabilities of blocks to their dipoles."""

    name: Literal["physics"] = "physics"
    width: Count = Field(40, le=256)
    rounds: Count = Field(4, le=16, description="Rounds of scattering between the blocks.")

    @property
    def networks(self) -> tuple[str, ...]:
        return ("field",)


class ResNetArchitecture(Value):
    """The transfer-learning paper's network, from the sizes of blocks to the far field."""

    name: Literal["resnet"] = "resnet"
    channels: Widths = Field((64, 64, 128, 128, 256, 256), description="Of each residual block.")
    stride: Count = Field(1, le=2, description="2 halves the grid where the channels grow.")
    linear_weight: NonNegative = Field(0.01, description="Of the loss's linear term.")
    log_weight: NonNegative = Field(5.0, description="The paper's α.")

    @property
    def networks(self) -> tuple[str, ...]:
        return ("field",)


ArrayArchitectureName = Literal["physics", "resnet"]
ArchitectureName = Literal["mixture", ArrayArchitectureName]
Architecture = Annotated[
    SpectralArchitecture | PhysicsArchitecture | ResNetArchitecture, Field(discriminator="name")
]
