"""Problems, datasets and models as their lists show them: with a name, a date and a source."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Dataset
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.values import Value

MAX_NAME, NAME_PATTERN = 200, r"^[^\x00-\x1f]*$"


class Renaming(Value):
    """A name is only for people to read. Requests go on using the id."""

    name: str = Field(max_length=MAX_NAME, pattern=NAME_PATTERN, examples=["Green absorber"])


class Entry(Value):
    """What this service knows of a stored thing, besides its content."""

    name: str = ""
    created_at: datetime | None = Field(None, description="Null for what ships with lightloom.")
    job: str | None = Field(None, description="The job that made it.")


class ModelEntry(ModelCard, Entry):
    """A model in a list."""


class DatasetEntry(Dataset, Entry):
    """A dataset in a list."""


class SpectralProblemEntry(SpectralProblem, Entry):
    """A spectral problem in a list."""


class ArrayProblemEntry(ArrayProblem, Entry):
    """An array problem in a list."""


ProblemEntry = Annotated[SpectralProblemEntry | ArrayProblemEntry, Field(discriminator="family")]
