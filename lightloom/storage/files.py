"""The file store: a local folder, S3, or anything else that fsspec addresses."""

import errno
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import fsspec
from fsspec.implementations.local import LocalFileSystem

from lightloom.problems.errors import InvalidInputError, StorageFullError, UnavailableError

# The database may share the disk, and needs room to record a failure or a deletion.
RESERVE_BYTES = 16 * 2**20


class Files:
    """Files are written once under a new name, and count only when a database row names them."""

    def __init__(self, url: str) -> None:
        try:
            # Other processes write too, so a cached listing would be stale.
            self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ValueError, ImportError) as error:
            raise InvalidInputError(
                "Give a folder or s3://bucket/prefix.", "LIGHTLOOM_FILES_URL"
            ) from error

    def write(self, folder: str, suffix: str, content: bytes) -> str:
        """Store the content durably, and return its path in the store."""
        path = f"{folder}/{secrets.token_hex(8)}{suffix}"
        with _explained():
            if isinstance(self._system, LocalFileSystem):
                self._system.makedirs(f"{self._root}/{folder}", exist_ok=True)
                if shutil.disk_usage(self._root).free < len(content) + RESERVE_BYTES:
                    raise OSError(errno.ENOSPC, "Only the reserve is left")
                with self._system.open(f"{self._root}/{path}", "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            else:
                self._system.pipe_file(f"{self._root}/{path}", content)
        return path

    def read(self, path: str) -> bytes:
        with _explained():
            return bytes(self._system.cat_file(f"{self._root}/{path}"))

    def remove(self, path: str) -> None:
        with _explained(), suppress(FileNotFoundError):
            self._system.rm_file(f"{self._root}/{path}")

    def clear(self, folder: str, keep: Collection[str] = ()) -> None:
        """Remove a folder's files, except those at the paths in `keep`."""
        with _explained(), suppress(FileNotFoundError):
            if not keep:
                self._system.rm(f"{self._root}/{folder}", recursive=True)
                return
            found = self._system.ls(f"{self._root}/{folder}", detail=False)
            for path in {f"{folder}/{name.rpartition('/')[2]}" for name in found} - set(keep):
                self.remove(path)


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
            "that the API and all workers share that store."
        ) from error
