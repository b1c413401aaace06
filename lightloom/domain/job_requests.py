"""What each kind of job needs."""

from typing import Annotated, Literal

from pydantic import Field

from lightloom.domain.jobs import Json
from lightloom.domain.recipes import RecipeChanges
from lightloom.domain.values import Count, Seed, Value


class GenerateJob(Value):
    """Simulate Sobol samples of a problem. The result is `{"dataset": id}`."""

    kind: Literal["generate"]
    problem: str
    samples: Count = Field(le=1_000_000)
    seed: Seed | None = Field(None, description="By default a new one, which the dataset records.")


class TrainingJob(Value):
    """What training and fine-tuning share."""

    dataset: str
    seed: Seed = 0
    recipe: RecipeChanges = Field(RecipeChanges(), description="Changes for every network.")
    recipes: dict[str, RecipeChanges] = Field(
        {}, description="Further changes for one network: `surrogate`, `mixture` or `field`."
    )


class TrainJob(TrainingJob):
    """Train a new model. The result is `{"model": id, "scores": …}`."""

    kind: Literal["train"]
    network: Json = Field({}, description="Changes to the `architecture` of a model's card.")


class FinetuneJob(TrainingJob):
    """Go on training a model. The result adds `parent_scores` and `scratch_scores`."""

    kind: Literal["finetune"]
    model: str
    compare_scratch: bool = Field(True, description="Also train from scratch, for comparison.")


class SolveJob(Value):
    """An inference request that is too large to wait for. The result is its answer."""

    kind: Literal["solve"]
    name: Literal[
        "designs", "spectra", "far-fields", "designs/batch", "spectra/batch", "far-fields/batch"
    ] = Field(description="The route, without /v1/.")
    body: Json


JobRequest = Annotated[GenerateJob | TrainJob | FinetuneJob | SolveJob, Field(discriminator="kind")]
