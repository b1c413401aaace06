"""What the client's answers share: numpy arrays for their numbers, tables and figures."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from lightloom.client.encoding import FilePath
from lightloom.exporting.summaries import Summary, as_html
from lightloom.problems.values import Complexes, Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _to_arrays(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _to_arrays(each) for name, each in values.items()}
    return np.asarray(values, dtype=np.float64)


def _to_lists(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _to_lists(each) for name, each in values.items()}
    return values.tolist()


Array = Annotated[Floats, PlainValidator(_to_arrays), PlainSerializer(_to_lists)]
# An array, or a dict of them if the problem names its responses. Only the caller knows which.
Curves = Annotated[Floats | Any, PlainValidator(_to_arrays), PlainSerializer(_to_lists)]
ComplexArray = Annotated[
    Complexes,
    PlainValidator(lambda grid: _to_arrays(grid["real"]) + 1j * _to_arrays(grid["imag"])),
    PlainSerializer(lambda grid: _to_lists({"real": grid.real, "imag": grid.imag})),
]


class Shown:
    """An answer that a notebook shows as tables, and that the commands print as the same ones."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def _repr_html_(self) -> str:
        return as_html(self.summary(), getattr(self, "warnings", ()))


def saved(figure: "Figure", path: FilePath | None) -> "Figure":
    if path is not None:
        figure.savefig(Path(path).expanduser(), dpi=130)
    return figure
