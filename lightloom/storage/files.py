"""The file store: a local folder, S3, or anything else that fsspec addresses.

A file is known by its path in the store and its checksum, as `folder/name.npz#sha256`.
"""

import errno
import hashlib
import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
import safetensors

from lightloom.problems.errors import (
    ConflictError,
    InvalidInputError,
    StorageFullError,
    UnavailableError,
)

# The database may share the disk, and needs room to record a failure or a deletion.
RESERVE_BYTES = 16 * 2**20


class Files:
    """Files are written once under a new name, and count only when a database row names them."""

    def __init__(self, address: Path | str) -> None:
        self._place = _Folder(address) if isinstance(address, Path) else _Bucket(address)

    def write(self, folder: str, suffix: str, content: bytes) -> str:
        """Store the content durably, and return its path with its checksum."""
        path = f"{folder}/{secrets.token_hex(8)}{suffix}"
        with _explained():
            self._place.write(path, content)
        return with_checksum(path, content)

    def read(self, file: str) -> bytes:
        """Refuse a missing or damaged file as a conflict, since trying again would not help."""
        path, content = _path(file), None
        with _explained(), suppress(FileNotFoundError):
            content = self._place.read(path)
        if content is None:
            raise ConflictError(f"{path} is missing from the file store.")
        if not (
            with_checksum(path, content) == file if has_checksum(file) else _parses(path, content)
        ):
            raise ConflictError(f"{path} in the file store is damaged or cut short.")
        return content

    def remove(self, file: str) -> None:
        with _explained(), suppress(FileNotFoundError):
            self._place.remove(_path(file))

    def clear(self, folder: str, keep: Collection[str] = ()) -> None:
        """Remove a folder's files, except those in `keep`."""
        with _explained(), suppress(FileNotFoundError):
            if not keep:
                self._place.remove_folder(folder)
                return
            found = {f"{folder}/{name}" for name in self._place.names(folder)}
            for path in found - set(map(_path, keep)):
                self.remove(path)

    def is_writable(self) -> bool:
        return self._place.is_writable()


def with_checksum(path: str, content: bytes) -> str:
    return f"{_path(path)}#{hashlib.sha256(content).hexdigest()}"


def has_checksum(file: str) -> bool:
    return "#" in file


def _path(file: str) -> str:
    return file.partition("#")[0]


def _parses(path: str, content: bytes) -> bool:
    """Check a file of release 0.1.0, which has no checksum, as far as its own format allows."""
    try:
        if not path.endswith(".npz"):
            return bool(safetensors.deserialize(content))  # type: ignore[no-untyped-call]
        return zipfile.ZipFile(io.BytesIO(content)).testzip() is None
    except (safetensors.SafetensorError, zipfile.BadZipFile, EOFError, ValueError, RuntimeError):
        return False


class _Folder:
    """It does without fsspec, which would read ?, [ or :: in a folder's name as a pattern."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._root = root

    def write(self, path: str, content: bytes) -> None:
        self._located(path).parent.mkdir(exist_ok=True)
        if shutil.disk_usage(self._root).free < len(content) + RESERVE_BYTES:
            raise OSError(errno.ENOSPC, "Only the reserve is left")
        with self._located(path).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def read(self, path: str) -> bytes:
        return self._located(path).read_bytes()

    def names(self, folder: str) -> list[str]:
        return [each.name for each in self._located(folder).iterdir()]

    def remove(self, path: str) -> None:
        self._located(path).unlink()

    def remove_folder(self, folder: str) -> None:
        shutil.rmtree(self._located(folder))

    def is_writable(self) -> bool:
        return os.access(self._root, os.W_OK)

    def _located(self, path: str) -> Path:
        if not self._root.is_dir():  # The whole store is away, which no one file is to blame for.
            raise NotADirectoryError(self._root)
        return self._root / path


class _Bucket:
    """A store that fsspec reaches over the network."""

    def __init__(self, url: str) -> None:
        try:
            # Other processes write too, so a cached listing would be stale.
            self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ValueError, ImportError) as error:
            raise InvalidInputError(
                "Give a folder or s3://bucket/prefix.", "LIGHTLOOM_FILES_URL"
            ) from error

    def write(self, path: str, content: bytes) -> None:
        self._system.pipe_file(f"{self._root}/{path}", content)

    def read(self, path: str) -> bytes:
        return bytes(self._system.cat_file(f"{self._root}/{path}"))

    def names(self, folder: str) -> list[str]:
        found = self._system.ls(f"{self._root}/{folder}", detail=False)
        return [path.rpartition("/")[2] for path in found]

    def remove(self, path: str) -> None:
        self._system.rm_file(f"{self._root}/{path}")

    def remove_folder(self, folder: str) -> None:
        self._system.rm(f"{self._root}/{folder}", recursive=True)

    def is_writable(self) -> bool:
        return True  # Only a write would tell, and each request to a bucket is paid for.


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each of fsspec's backends has errors of its own.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise StorageFullError(
                "The file store's disk is full. Free some space, for example by deleting datasets, "
                "and try again."
            ) from error
        # Its message may hold a signed URL, so only the kind of error is passed on.
        raise UnavailableError(
            f"The file store failed with {type(error).__name__}. Check LIGHTLOOM_FILES_URL, and "
            "that the API and all workers can write to that store."
        ) from error
