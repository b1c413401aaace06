"""The named arrays in an NPY, NPZ or MAT file. Nothing is unpickled."""

import math
import re
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.isolation import converted
from lightloom.importing.readers.containers.text import size_bytes
from lightloom.importing.readers.containers.zips import open_zip, packing
from lightloom.problems.errors import InvalidInputError

Arrays = dict[str, NDArray[Any]]
MAX_ARRAYS = 1000


def read_npz(file: IO[bytes]) -> Arrays:
    arrays, values = {}, 0
    with open_zip(file, limits.MAX_BYTES) as archive:
        limits.check_count(len(archive.namelist()), MAX_ARRAYS, "arrays")
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            with archive.open(member) as content:
                arrays[name] = read_npy(content, name, values)
            values += arrays[name].size
    return arrays


def read_npy(file: IO[bytes], name: str, earlier_values: int = 0) -> NDArray[Any]:
    npy = np.lib.format
    with limits.refusing_damage("array"):
        is_short = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise InvalidInputError(
                f"{limits.listed([name])} is a pickle, which could run code, so it is never read. "
                "Save plain arrays, with names as np.array(names, dtype=str)."
            )
        limits.check_count(earlier_values + math.prod(shape), limits.MAX_VALUES, "values")
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)
        if dtype.kind == "U":  # NumPy takes any 32 bits for a character. This raises on those.
            array.astype(dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return array


def read_arrays(file: IO[bytes], name: str) -> Arrays | None:
    """Return the arrays of an NPZ, MAT or HDF5 file, or an NPY file's as `name`. Else None."""
    if packing(file) == "npz":
        return read_npz(file)
    file.seek(0)
    if (head := file.read(128)).startswith(b"\x93NUMPY"):
        limits.check_size(size_bytes(file), limits.MAX_BYTES)
        return {name: read_npy(file, name)}
    if not head.startswith(b"\x89HDF") and not re.match(b"MATLAB.*MAT-file", head):
        return None
    most = limits.MAX_BYTES
    limits.check_size(size_bytes(file), most)
    too_large = limits.over_size(most, "expands to")
    with (
        converted("mat_to_npz.py", file, "MAT file", most, too_large) as folder,
        (folder / "arrays.npz").open("rb") as arrays,
    ):
        return read_npz(arrays)
