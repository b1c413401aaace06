"""What each kind of job needs."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, Field, PlainValidator, field_validator

from lightloom.arrays.contract.designs import ArrayDesignJob
from lightloom.jobs.contract.status import Json
from lightloom.models.recipes import ArchitectureName, Growth, MixtureLoss, RecipeChanges
from lightloom.problems.array_setup import MultipoleOrder
from lightloom.problems.values import Count, Number, Seed, Value, once_each
from lightloom.studies.contract.components import Variant
from lightloom.studies.contract.similarity import SimilarityStudyJob
from lightloom.studies.contract.transfer import TransferStudyJob


class GenerateJob(Value):
    """Simulate Sobol samples of a problem. The result is `{"dataset": id}`."""

    kind: Literal["generate"]
    problem: str
    samples: Count = Field(le=1_000_000)
    seed: Seed | None = Field(None, description="By default a new one, which the dataset records.")
    multipole_order: MultipoleOrder | None = Field(None, description="For spheres in vacuum.")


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


class ComponentStudyJob(Value):
    """Compare ways to train mixtures of K = 1 and up. The defaults are the paper's experiment."""

    kind: Literal["component-study"]
    problem: str = "absorber"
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


class SolveJob(Value):
    """An inference request that is too large to wait for. The result is its answer."""

    kind: Literal["solve"]
    name: Literal[
        "designs", "spectra", "far-fields", "designs/batch", "spectra/batch", "far-fields/batch"
    ] = Field(description="The route, without /v1/.")
    body: Json


_AnyJob = (
    GenerateJob
    | TrainJob
    | FinetuneJob
    | SolveJob
    | ComponentStudyJob
    | TransferStudyJob
    | SimilarityStudyJob
    | ArrayDesignJob
)
_BY_KIND = {get_args(job.model_fields["kind"].annotation)[0]: job for job in get_args(_AnyJob)}


class _Kind(BaseModel):
    kind: str

    @field_validator("kind")
    @classmethod
    def _check_known(cls, kind: str) -> str:
        if kind not in _BY_KIND:
            raise ValueError(f"There is no such kind. Use one of {', '.join(map(repr, _BY_KIND))}.")
        return kind


def _of_its_kind(fields: Any) -> Any:
    """Left to the union, the path of a fault would start with the kind, which is not a field."""
    return _BY_KIND[_Kind.model_validate(fields, from_attributes=True).kind].model_validate(fields)


_Documented = Annotated[_AnyJob, Field(discriminator="kind")]
JobRequest = Annotated[_AnyJob, PlainValidator(_of_its_kind, json_schema_input_type=_Documented)]
