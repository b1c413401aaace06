"""What a user can say about an uploaded dataset, beside the answers about its file."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import from_json

from lightloom.importing.contract.files import Answers
from lightloom.problems.json_input import as_meant
from lightloom.problems.parameters import Constraint
from lightloom.problems.values import Bounded


def _as_json(kind: Any) -> BeforeValidator:
    def read(field: Any) -> Any:
        """A form gives a list's field as a list of its texts."""
        text = field[0] if isinstance(field, list) and len(field) == 1 else field
        try:
            return as_meant(kind, from_json(text)) if isinstance(text, str) else field
        except ValueError:
            raise ValueError("This is not JSON. See /docs for an example.") from None

    return BeforeValidator(read, json_schema_input_type=str)


_Bounds = dict[str, tuple[Bounded, Bounded]]


class DatasetForm(Answers):
    """With neither `problem` nor `extends`, the problem is derived from the file."""

    name: str = Field("", max_length=200, description="By default the file's.")
    problem: str | None = Field(None, description="The problem that these are samples of.")
    extends: str | None = Field(None, description="A dataset, whose rows the new one also gets.")
    bounds: Annotated[_Bounds | None, _as_json(_Bounds)] = Field(
        None, description='JSON, such as `{"w": [60, 150]}`. By default the range that was swept.'
    )
    constraints: Annotated[list[Constraint] | None, _as_json(list[Constraint])] = Field(
        None, description='JSON, such as `[{"weights": {"p": 1, "w": -1}, "minimum": 200}]`.'
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.problem and self.extends:
            raise ValueError("Give `problem` or `extends`, not both. A dataset knows its problem.")
        if self.problem and (self.bounds or self.constraints):
            raise ValueError("A named `problem` has its own bounds and constraints. Remove them.")
        return self
