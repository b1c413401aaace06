"""A program for `isolation`: it writes a MAT or HDF5 file's numbers and names as arrays.npz."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matio import load_from_mat  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The fields of a structure and the columns of a table stand under their own names."""
    if getattr(getattr(value, "dtype", None), "names", None) and value.size == 1:
        value = {field: value[field].item() for field in value.dtype.names}
    if hasattr(value, "columns") or isinstance(value, dict):
        for field, own in value.items():
            yield from _flattened(str(field), own)
    elif not name.startswith("__") and (array := np.asarray(value)).size:
        if array.dtype.kind in "OT":  # Strings, or a cell of names.
            cells = [np.ravel(cell) for cell in array.flat]
            is_text = all(cell.dtype.kind in "US" and cell.size < 2 for cell in cells)
            array = np.array(["".join(cell.astype(str)) for cell in cells]) if is_text else array
        yield name, array


def _variables(source: Path, most_bytes: int) -> list[tuple[str, Any]]:
    if h5py.is_hdf5(source):
        with h5py.File(source) as file:
            links: dict[str, Any] = {}
            file.visititems_links(links.__setitem__)
            inside = {k: file[k] for k, v in links.items() if isinstance(v, h5py.HardLink)}
            sets = {name: each for name, each in inside.items() if isinstance(each, h5py.Dataset)}
            if len(inside) < len(links) or any(s.external or s.is_virtual for s in sets.values()):
                raise ValueError("it links to data elsewhere, which is never read")
            if sum(each.nbytes for each in sets.values()) > most_bytes:
                raise MemoryError
            if not file.userblock_size:  # MATLAB has its header there.
                return [(name.rpartition("/")[2], each[()]) for name, each in sets.items()]
    return list(load_from_mat(source).items())


def convert(source: Path, most_bytes: int) -> None:
    arrays: dict[str, Any] = {}
    for variable in _variables(source, most_bytes):
        for name, array in _flattened(*variable):
            # Two structures may have the same field, and `savez` keeps two names for itself.
            is_taken = name in arrays or name in ("file", "allow_pickle")
            plain = array if array.dtype.kind in "biufcUS" else np.empty(0)
            arrays[f"{name} {len(arrays)}" if is_taken else name] = plain
    np.savez(source.with_name("arrays.npz"), **arrays)


if __name__ == "__main__":
    path, most = json.load(sys.stdin)
    convert(Path(path), most)
