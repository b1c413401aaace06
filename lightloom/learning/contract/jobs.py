"""What the `generate`, `train` and `finetune` jobs need."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lightloom.jobs.contract.status import Json
from lightloom.models.recipes import ArchitectureName, Growth, RecipeChanges
from lightloom.problems.array_setup import MultipoleOrder
from lightloom.problems.definitions import ProblemSource
from lightloom.problems.values import Count, Number, Seed, Value


class GenerateJob(Value):
    """Simulate Sobol samples of a problem. The result is `{"dataset": id}`."""

    kind: Literal["generate"]
    problem: ProblemSource
    samples: Count = Field(le=1_000_000)
    seed: Seed | None = Field(None, description="By default a new one, which the dataset records.")
    accuracy: Number | None = Field(
        None, ge=1e-5, le=1, description="Refine each design's mesh to this error in a power."
    )
    mesh_level: int | None = Field(
        None, ge=0, le=3, description="Solve all on this mesh, unchecked. 0 is the coarsest."
    )
    multipole_order: MultipoleOrder | None = Field(None, description="For spheres in vacuum.")

    @model_validator(mode="after")
    def _check_mesh(self) -> Self:
        if self.accuracy is not None and self.mesh_level is not None:
            raise ValueError("Give either `accuracy` or `mesh_level`.")
        return self


class TrainingJob(Value):
    """What training and fine-tuning share."""

    dataset: str
    seed: Seed = 0
    recipe: RecipeChanges = Field(RecipeChanges(), description="Changes for every network.")
    recipes: dict[str, RecipeChanges] = Field(
        {}, description="Further changes for one network: `surrogate`, `mixture`, and so on."
    )


class TrainJob(TrainingJob):
    """Train a new model. The result is `{"model": id, "scores": …}`."""

    kind: Literal["train"]
    architecture: ArchitectureName | None = Field(
        None, description="For an array: `physics` wherever the problem suits it, else `resnet`."
    )
    network: Json = Field({}, description="Changes to the `architecture` of a model's card.")


class FinetuneJob(TrainingJob):
    """Go on training a model. The result adds `parent_scores` and `scratch_scores`."""

    kind: Literal["finetune"]
    model: str
    compare_scratch: bool = Field(True, description="Also train from scratch, for comparison.")
    components: Count | None = Field(None, le=100, description="Grow a mixture to this K.")
    growth: Growth = "TL1"
