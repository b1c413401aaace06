"""Some rows of a dataset as named arrays, and as the NPZ file that the store keeps."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.problems.datasets import Samples
from lightloom.problems.problems import Problem

# The names of a family's designs, responses and dipoles.
ARRAY_NAMES = {
    "spectral": ("designs", "spectra"),
    "array": ("geometry", "amplitude", "dipoles_um3"),
}


def write_shard(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **as_arrays(samples))
    return buffer.getvalue()


def read_shard(problem: Problem, content: bytes) -> Samples:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return from_arrays(problem, arrays)


def as_arrays(samples: Samples) -> dict[str, NDArray[Any]]:
    arrays = (samples.designs, samples.table, samples.dipoles_um3)
    named = zip(ARRAY_NAMES[samples.problem.family], arrays, strict=False)
    return {name: array for name, array in named if array is not None}


def from_arrays(problem: Problem, arrays: Mapping[str, Any]) -> Samples:
    def read(name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.asarray(arrays[name]).astype(dtype, casting="same_kind", copy=False)

    designs, responses, *optional = ARRAY_NAMES[problem.family]
    dipoles = [read(name, np.complex64) for name in optional if name in arrays]
    table = read(responses, np.float32)
    return Samples.from_table(problem, read(designs, np.float64), table, *dipoles)
