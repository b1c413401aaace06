"""The transfer-learning paper's similarity study: its settings and its result."""

from typing import Literal

from pydantic import Field

from lightloom.problems.builtin import SPHERES_SI
from lightloom.problems.values import Count, Seed, Value
from lightloom.studies.contract.transfer import TASKS, Estimate, Problems


class SimilarityStudyJob(Value):
    """Principal components of several problems' far fields, and how they foretell transfer."""

    kind: Literal["similarity-study"]
    base: str = SPHERES_SI.id
    problems: Problems = TASKS
    samples: Count = Field(500, ge=2, le=10_000, description="Of each. The paper takes 10,000.")
    scale: Literal["linear", "log"] = Field("linear", description="`log` takes ln(1 + |F|).")
    transfer_study: str | None = Field(
        None, description="Its job. By default the newest that fits."
    )
    seed: Seed = 0


class Cluster(Value):
    """One problem's far fields in the first two principal components."""

    points: list[tuple[float, float]] = Field(description="The first 500.")
    centroid: tuple[float, float]
    distance: float = Field(description="From the base problem's centroid.")
    error_ratio: Estimate | None = None
    data_reduction: Estimate | None = None


class Correlation(Value):
    """Of the centroid distance with a gain, over the problems that have one."""

    pearson: float
    spearman: float
    problems: int


class SimilarityStudy(Value):
    """The paper's Figure 6."""

    explained_variance: tuple[float, float]
    clusters: dict[str, Cluster] = Field(description="The base problem comes first.")
    transfer_study: str | None
    correlations: dict[str, Correlation]
    warnings: list[str]
    figures: dict[str, str] = {}
