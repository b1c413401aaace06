"""Python's values and files as the bodies of requests."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json
from tqdm import tqdm

FilePath = str | os.PathLike[str]
# A path, an open binary file, or named arrays, which are sent as an NPZ.
Source = FilePath | IO[bytes] | Mapping[str, ArrayLike]

QUIET_SECONDS = 1  # A shorter upload shows no bar.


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
    # By way of text, so that a single-precision 0.45 does not fall just outside a bound of 0.45.
    return (array.astype(str).astype(float) if array.dtype == np.float32 else array).tolist()


def as_form(fields: Mapping[str, Any]) -> dict[str, str | list[str]]:
    """A list of names is a repeated field. Anything else that is not text goes as JSON."""
    form: dict[str, str | list[str]] = {}
    for name, value in given(fields).items():
        is_names = isinstance(value, list | tuple) and all(isinstance(x, str) for x in value)
        if isinstance(value, str):
            form[name] = value
        elif is_names or name in ("columns", "parameters"):
            form[name] = [str(each) for each in np.atleast_1d(value)]
        else:
            form[name] = as_json(value).decode()
    return form


@contextmanager
def opened(source: Source, *, progress: bool) -> Iterator[tuple[str, IO[bytes]]]:
    """Give a file's name and content. A large one is streamed."""
    if isinstance(source, Mapping):
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **source)
        yield "arrays.npz", archive
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.is_file():  # A pipe has no size to announce.
            yield path.name, io.BytesIO(path.read_bytes())
            return
        with (
            path.open("rb") as file,
            tqdm.wrapattr(
                file,
                "read",
                path.stat().st_size,
                desc="upload",
                delay=QUIET_SECONDS,
                leave=False,
                disable=not progress,
            ) as counted,
        ):
            yield path.name, cast(IO[bytes], counted)
    else:
        yield Path(str(getattr(source, "name", "upload"))).name, source
