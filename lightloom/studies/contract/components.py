"""The request and the results of a component study."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from lightloom.models.recipes import MixtureLoss, RecipeChanges
from lightloom.problems.definitions import ProblemSource
from lightloom.problems.values import Count, Number, Seed, Value, once_each

Variant = Literal["plain", "AE", "TL1", "AE+TL1", "TL2", "AE+TL2"]


class Losses(Value):
    """One network's losses, by the paper's equation (4), on designs scaled to ±1."""

    components: int
    training: float
    validation: float
    test: float
    epochs: int


class Component(Value):
    """One Gaussian, in physical units."""

    pi: float
    mu: list[float]
    sigma: list[float]
    spectrum: list[float] | None = Field(description="Of μ within bounds; for the heaviest four.")


class Sweep(Value):
    """One variant, trained with one seed. The errors and the example are at its largest K."""

    variant: Variant
    seed: int
    seconds: float = Field(description="Of all its training, the autoencoder's included.")
    losses: list[Losses]
    heaviest_mse: tuple[float, float] | None = Field(description="Simulated again: mean, median.")
    best_of_four_mse: tuple[float, float] | None
    example: list[Component] = Field(description="For the study's target, heaviest first.")


class Densities(Value):
    """One parameter's probability densities for the study's target."""

    values: list[float]
    components: list[list[float]] = Field(description="Π times the Gaussian, heaviest first.")
    total: list[float]


class ComponentStudy(Value):
    """The paper's Table 2 and Figures 3 to 11, as data and as links to pictures."""

    seconds: dict[Variant, float] = Field(description="Table 2, from the first seed.")
    sweeps: list[Sweep] = Field(description="The first seed's come first.")
    densities: dict[Variant, dict[str, Densities]]
    units: dict[str, str]
    axis: list[float]
    axis_unit: str
    quantity: str
    target: list[float] = Field(description="The spectrum of one test row.")
    design: dict[str, float] = Field(description="That row's design.")
    figures: dict[str, str] = {}


class ComponentStudyJob(Value):
    """Compare ways to train mixtures of K = 1 and up. The defaults are the paper's experiment."""

    kind: Literal["component-study"]
    problem: ProblemSource = "absorber"
    samples: Count = Field(3848, ge=20, le=100_000)
    dataset: str | None = Field(None, description="In place of `problem` and `samples`.")
    components: Count = Field(10, le=30, description="The largest K.")
    variants: Annotated[tuple[Variant, ...], AfterValidator(once_each)] = Field(
        get_args(Variant), min_length=1
    )
    repeats: Count = Field(1, le=20, description="Seeds with which to train the largest K.")
    seed: Seed = 0
    loss: MixtureLoss = "paper"
    dropout: Number = Field(0.4, ge=0, lt=1)
    recipe: RecipeChanges = RecipeChanges()
