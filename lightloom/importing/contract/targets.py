"""A measured spectrum to design for."""

from pydantic import Field

from lightloom.design.contract.designs import DesignRequest
from lightloom.importing.contract.files import Answers
from lightloom.problems.values import Value


class TargetAnswers(Answers):
    """The answers about the file, and what to do with its curve."""

    curve: str | None = Field(
        None, description="Of several curves: its name, or its place in the preview from 0."
    )
    response: str | None = Field(None, description="Of a problem with several: the one measured.")
    request: str = Field(
        "{}", description="JSON: a request to /v1/designs, without `spectrum` and `axis`."
    )


class FileTarget(Value):
    """A request for /v1/designs or a `solve` job, with the file's points in it."""

    request: DesignRequest
    warnings: list[str]
