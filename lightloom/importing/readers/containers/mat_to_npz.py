"""A program for `isolation`: it writes a MAT file's numbers and names as arrays.npz."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Named = Iterator[tuple[str, NDArray[Any]]]


def _read_classic(path: Path, most_bytes: int) -> _Named:
    from scipy.io import loadmat, whosmat

    if 8 * sum(math.prod(shape) for _, shape, _ in whosmat(path)) > most_bytes:
        raise MemoryError
    yield from _flattened(loadmat(path, simplify_cells=True))


def _flattened(variables: dict[str, Any]) -> _Named:
    """A structure's fields stand under their own names."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        elif not name.startswith("__") and not isinstance(value, list):
            array = np.asarray(value)
            if array.dtype.hasobject and all(isinstance(each, str) for each in array.flat):
                array = array.astype(str)
            yield name, array


def _read_hdf5(path: Path, most_bytes: int) -> _Named:
    import h5py

    def is_inside(item: Any) -> bool:
        """A dataset can also point into other files on this machine."""
        return isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual

    def read(dataset: Any) -> NDArray[Any]:
        array, kind = np.asarray(dataset[()]), dataset.attrs.get("MATLAB_class")
        array = array.T if kind else array  # MATLAB stores its arrays by columns.
        if kind == b"char":
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(array)])
        if kind == b"cell":
            cells = [file[reference] for reference in array.flat]
            if all(is_inside(c) and c.attrs.get("MATLAB_class") == b"char" for c in cells):
                return np.array([read(cell)[0] for cell in cells])
        if array.dtype.names == ("real", "imag"):
            return np.asarray(array["real"] + 1j * array["imag"])
        return array

    with h5py.File(path) as file:
        items: dict[str, Any] = {}
        file.visititems(items.__setitem__)
        datasets = {name: item for name, item in items.items() if is_inside(item)}
        if sum(dataset.nbytes for dataset in datasets.values()) > most_bytes:
            raise MemoryError
        for name, dataset in datasets.items():
            if not name.startswith("#") and "MATLAB_empty" not in dataset.attrs:
                yield name.rpartition("/")[2], read(dataset)


def convert(source: Path, most_bytes: int) -> None:
    with source.open("rb") as file:
        is_hdf5 = file.read(10).startswith((b"MATLAB 7.3", b"\x89HDF"))
    arrays: dict[str, Any] = {}
    for name, array in (_read_hdf5 if is_hdf5 else _read_classic)(source, most_bytes):
        if array.dtype.kind in "biufcUS":
            # Two structures may have the same field, and `savez` keeps two names for itself.
            is_taken = name in arrays or name in ("file", "allow_pickle")
            arrays[f"{name} {len(arrays)}" if is_taken else name] = array
    np.savez(source.with_name("arrays.npz"), **arrays)


if __name__ == "__main__":
    path, most = json.load(sys.stdin)
    convert(Path(path), most)
