"""A whole dataset as NPZ, with its record and its problem."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from lightloom.catalog.shards import as_arrays
from lightloom.problems.datasets import Dataset, Samples
from lightloom.problems.problems import SpectralProblem


class _Pipe(io.RawIOBase):
    """A stream that cannot seek, which makes `zipfile` write strictly in order."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def export_chunks(
    dataset: Dataset, first: Samples, shards: Callable[[], Iterable[Samples]]
) -> Iterator[bytes]:
    """Yield a whole dataset. It reads the shards once for each array, and holds one at a time."""
    problem = first.problem
    labels: dict[str, Any] = {
        "dataset": dataset.model_dump_json(),
        "definition": f'{{"problem":{problem.model_dump_json()}}}',
        "parameters": [parameter.name for parameter in problem.parameters],
        "units": [parameter.unit for parameter in problem.parameters],
    }
    if isinstance(problem, SpectralProblem):
        labels |= {"axis": problem.axis, "axis_unit": problem.axis_unit}
        labels |= {"responses": problem.responses} if problem.responses else {}
    else:
        labels |= {"theta_deg": problem.angles_deg, "block": problem.block}

    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, label in labels.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, label, allow_pickle=False)
        for name, array in as_arrays(first).items():
            header = {"descr": array.dtype.str, "shape": (dataset.samples, *array.shape[1:])}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array_header_1_0(entry, header | {"fortran_order": False})
                for shard in shards():
                    entry.write(as_arrays(shard)[name].tobytes())
                    yield pipe.drain()
    yield pipe.drain()
