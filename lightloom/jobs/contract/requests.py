"""What each kind of job needs."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, Field, PlainValidator, field_validator

from lightloom.arrays.contract.designs import ArrayDesignJob
from lightloom.jobs.contract.status import Json
from lightloom.learning.contract.jobs import FinetuneJob, GenerateJob, TrainJob
from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.problems.values import Value
from lightloom.studies.contract.components import ComponentStudyJob
from lightloom.studies.contract.similarity import SimilarityStudyJob
from lightloom.studies.contract.transfer import TransferStudyJob


class SolveJob(Value):
    """An inference request that is too large to wait for. The result is its answer."""

    kind: Literal["solve"]
    name: Literal[
        "designs",
        "spectra",
        "far-fields",
        "designs/batch",
        "spectra/batch",
        "far-fields/batch",
        "yield",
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
    | MetalensJob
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
