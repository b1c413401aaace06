"""The named arrays in an NPZ or a MAT file. Nothing is unpickled."""

import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers import limits
from lightloom.formats.readers.containers.text import size_bytes
from lightloom.formats.readers.containers.zips import open_zip

Arrays = dict[str, NDArray[Any]]
MAT_SECONDS = 60
MAX_ARRAYS = 1000


def read_npz(file: IO[bytes]) -> Arrays:
    arrays, values = {}, 0
    with open_zip(file, limits.MAX_BYTES) as archive:
        limits.check_count(len(archive.namelist()), MAX_ARRAYS, "arrays")
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            with archive.open(member) as content:
                is_short = np.lib.format.read_magic(content) == (1, 0)
                npy = np.lib.format
                read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
                shape, _, dtype = read_header(content)
                if dtype.hasobject:
                    raise InvalidInputError(
                        f"{limits.listed([name])} is a pickle, which could run code, so it is "
                        "never read. Save plain arrays, with names as np.array(names, dtype=str)."
                    )
                values += math.prod(shape)
                limits.check_count(values, limits.MAX_VALUES, "values")
                content.seek(0)
                arrays[name] = npy.read_array(content, allow_pickle=False)
    return arrays


def is_mat(file: IO[bytes]) -> bool:
    file.seek(0)
    head = file.read(128)
    return head.startswith(b"\x89HDF") or (head.startswith(b"MATLAB") and b"MAT-file" in head)


def read_mat(file: IO[bytes]) -> Arrays:
    """SciPy and HDF5 can crash or hang on a damaged file, so another process reads it."""
    limits.check_size(size_bytes(file), limits.MAX_BYTES)
    with tempfile.TemporaryDirectory() as folder:
        mat, npz = Path(folder, "in.mat"), Path(folder, "out.npz")
        with mat.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        script = Path(__file__).with_name("mat_to_npz.py")
        command = [sys.executable, "-P", str(script), str(mat), str(npz), str(limits.MAX_BYTES)]
        try:
            ended = subprocess.run(command, capture_output=True, timeout=MAT_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise InvalidInputError(
                f"This MAT file is damaged, or takes over {MAT_SECONDS} s to read. Save it again."
            ) from None
        cause = ended.stdout.decode(errors="replace").strip()
        if cause == "MemoryError":
            limits.check_size(limits.MAX_BYTES + 1, limits.MAX_BYTES, "expands to")
        with limits.refusing_damage("MAT file"):
            if ended.returncode:
                raise ValueError(cause or "it could not be parsed")
        with npz.open("rb") as converted:
            return read_npz(converted)
