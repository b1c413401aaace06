"""Python's values and files as the bodies of requests."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic_core import to_json
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

FilePath = str | os.PathLike[str]
# A path, an open binary file, or named arrays, which are sent as an NPZ.
Source = FilePath | IO[bytes] | Mapping[str, ArrayLike]
Sources = Source | Sequence[Source]

QUIET_BYTES = 2**20  # A smaller upload shows no bar.
_BAR: dict[str, Any] = {"unit": "B", "unit_scale": True, "delay": 1, "leave": False}
SINGLE_DIGITS = 7


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what is None, so that the defaults are the service's."""
    return {name: value for name, value in fields.items() if value is not None}


def as_json(value: Any) -> bytes:
    return to_json(value, fallback=_as_lists)


def _as_lists(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    array = np.asarray(value)
    if array.dtype == object and not array.ndim:
        raise TypeError(f"{type(value).__name__} cannot be sent. Give numbers, arrays or text.")
    return (_as_written(array) if array.dtype == np.float32 else array).tolist()


def _as_written(singles: NDArray[np.float32]) -> NDArray[np.float64]:
    """Widen to short decimals, so that a 0.45 does not fall just outside a bound of 0.45."""
    exact = singles.astype(np.float64)
    with np.errstate(all="ignore"):  # Zero and NaN have no first digit, and stay as they are.
        scale = 10 ** (SINGLE_DIGITS - 1 - np.floor(np.log10(np.abs(exact))))
        short = np.round(exact * scale) / scale
        return np.where(short.astype(np.float32) == singles, short, exact)


def as_form(fields: Mapping[str, Any]) -> dict[str, str | list[str]]:
    """A list of names is a repeated field. Anything else that is not text goes as JSON."""
    form: dict[str, str | list[str]] = {}
    for name, value in given(fields).items():
        is_names = isinstance(value, list | tuple) and all(isinstance(x, str) for x in value)
        if isinstance(value, str):
            form[name] = value
        elif is_names or name in ("columns", "parameters", "conditions", "free"):
            form[name] = [str(each) for each in np.atleast_1d(value)]
        else:
            form[name] = as_json(value).decode()
    return form


def each_source(sources: Sources) -> Sequence[Source]:
    return sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]


@contextmanager
def opened(source: Source, *, progress: bool) -> Iterator[tuple[str, IO[bytes]]]:
    """Give a file's name and content, which can be read again. A large one is streamed."""
    with ExitStack() as stack:
        file: IO[bytes]
        if isinstance(source, Mapping):
            name, file = "arrays.npz", io.BytesIO()
            np.savez(file, allow_pickle=False, **source)
        else:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).expanduser().open("rb"))
            name = Path(str(getattr(source, "name", "upload"))).name
            file = source if source.seekable() else io.BytesIO(source.read())
        size = file.seek(0, os.SEEK_END)
        if progress and size > QUIET_BYTES:
            bar = stack.enter_context(tqdm(desc="upload", total=size, **_BAR))
            # By its place in the file, so that the bar starts again with the upload.
            file = cast(IO[bytes], CallbackIOWrapper(partial(_show_place, bar, file), file))
        yield name, file


def _show_place(bar: "tqdm[Any]", file: IO[bytes], _: int) -> None:
    bar.update(file.tell() - bar.n)
