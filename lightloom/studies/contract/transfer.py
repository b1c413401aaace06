"""The transfer-learning paper's transfer study: its settings and its result."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lightloom.jobs.contract.status import Json, LossCurve
from lightloom.models.recipes import ArrayArchitectureName, RecipeChanges
from lightloom.problems.builtin import TARGET_TASKS
from lightloom.problems.values import Count, NonNegative, Number, Positive, Seed, Value, once_each

Scheme = Literal["transfer", "scratch"]
SCHEMES: tuple[Scheme, ...] = ("transfer", "scratch")
MAX_RUNS = 10_000
TASKS = tuple(problem.id for problem in TARGET_TASKS)
_Size = Annotated[Count, Field(ge=20, le=100_000)]
Problems = Annotated[tuple[str, ...], Field(min_length=1, max_length=20), AfterValidator(once_each)]
_Grid = Field(min_length=1, max_length=10)

_PAPER = {
    "sizes": (*range(500, 1000, 100), *range(1000, 10_000, 1000), *range(10_000, 50_001, 5000)),
    "repeats": 5,
    "learning_rates": (0.1, 0.01, 0.001, 0.0001),
    "weight_decays": (0.01, 0.001, 0.0001, 0.00001),
    "test_samples": 5000,
    "base_samples": 50_000,
}


class TransferStudyJob(Value):
    """Fine-tuning against training from scratch, over dataset sizes. The defaults are `quick`."""

    kind: Literal["transfer-study"]
    preset: Literal["quick", "paper"] = Field("quick", description="`paper` is 4,830 runs.")
    model: str | None = Field(None, description="The base. By default that of `spheres-si`.")
    architecture: ArrayArchitectureName | None = Field(
        None, description="With no `model`, `resnet` first trains one on `base_samples`."
    )
    network: Json = Field({}, description="Changes to the architecture of that new base.")
    base_samples: _Size = 10_000
    problems: Problems = TASKS
    sizes: Annotated[
        tuple[_Size, ...], Field(min_length=1, max_length=40), AfterValidator(once_each)
    ] = Field((100, 300, 1000), description="New samples, a tenth of which validate.")
    repeats: Count = Field(3, le=20)
    learning_rates: Annotated[tuple[Positive, ...], _Grid] | None = Field(
        None, description="The best by validation is repeated. By default, each scheme's own."
    )
    weight_decays: Annotated[tuple[NonNegative, ...], _Grid] | None = None
    test_samples: Count = Field(300, le=10_000)
    recipe: RecipeChanges = RecipeChanges()
    target_mare: Number = Field(0.03, gt=0, lt=1, description="For the samples that it needs.")
    table_size: _Size = Field(1000, description="For the table's errors.")
    seed: Seed | None = Field(None, description="By default a new one, which the result records.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, fields: Any) -> Any:
        is_paper = isinstance(fields, dict) and fields.get("preset") == "paper"
        return _PAPER | fields if is_paper else fields

    @model_validator(mode="after")
    def _check_runs(self) -> Self:
        each = len(self.grid) + self.repeats
        if (runs := len(self.problems) * len(self.sizes) * len(SCHEMES) * each) > MAX_RUNS:
            raise ValueError(
                f"This is {runs:,} runs, and the limit is {MAX_RUNS:,}. Ask for fewer."
            )
        if self.model and self.network:
            raise ValueError("A `model` has its own architecture. Remove `network`.")
        return self

    @property
    def grid(self) -> list[Json]:
        """The changes to the recipe between which validation chooses."""
        rates: list[Json] = [{"learning_rate": each} for each in self.learning_rates or ()]
        decays: list[Json] = [{"weight_decay": each} for each in self.weight_decays or ()]
        return [rate | decay for rate in rates or [{}] for decay in decays or [{}]]


class Estimate(Value):
    """A value read off the fitted curves."""

    value: float | None = Field(description="Null if the curve never gets there.")
    extrapolated: bool = Field(description="Whether it lies outside the sizes that were run.")


class SizeResult(Value):
    """The test MARE of all repeats at one size."""

    samples: int
    mares: list[float]
    mean: float
    interval: tuple[float, float] | None = Field(description="Of the mean, at 95 % confidence.")
    learning_rate: float
    weight_decay: float


class LearningCurve(Value):
    """One scheme on one problem."""

    results: list[SizeResult]
    fit: list[float] = Field(
        description="ln MARE as a polynomial of ln samples, from the constant."
    )
    samples_needed: Estimate = Field(description="To reach `target_mare`.")
    mare: Estimate = Field(description="At `table_size`.")
    losses: LossCurve = Field(description="Of the first repeat at the largest size.")


class TaskResult(Value):
    """What transfer gains on one problem."""

    base_mare: float = Field(description="Of the base model, with no new samples.")
    transfer: LearningCurve
    scratch: LearningCurve
    error_ratio: Estimate = Field(
        description="r_e: transfer's MARE over scratch's, at `table_size`."
    )
    data_reduction: Estimate = Field(description="r_D: the share of samples that transfer saves.")
    error_ratios: list[tuple[float, Estimate]] = Field(description="r_e against samples.")
    data_reductions: list[tuple[float, Estimate]] = Field(description="r_D against the MARE.")


class TransferStudy(Value):
    """The paper's Table 2 and Figures 4 and 5."""

    model: str
    base_problem: str
    architecture: str
    seed: int
    target_mare: float
    table_size: int
    tasks: dict[str, TaskResult]
    figures: dict[str, str] = {}
