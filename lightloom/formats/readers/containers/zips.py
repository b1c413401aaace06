"""Zip archives, within limits of expansion."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers import limits

_SYSTEM_FILES = ("__MACOSX", ".", "~$", "Thumbs.db", "desktop.ini")
_ENCRYPTED = 1


def is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4) in (b"PK\3\4", b"PK\5\6")


@contextmanager
def open_zip(file: IO[bytes], most_bytes: int) -> Iterator[zipfile.ZipFile]:
    """`zipfile` reads no more of a member than its stated size, so that can be trusted."""
    with limits.refusing_damage("zip, NPZ or xlsx file"), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        limits.check_count(len(members), limits.MAX_MEMBERS, "files")
        limits.check_size(sum(member.file_size for member in members), most_bytes, "expands to")
        for member in members:
            # The other methods expand a whole block, whatever size is stated.
            is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & _ENCRYPTED or not is_plain:
                raise InvalidInputError(
                    "The zip has a password or a rare compression. Zip it again with Deflate."
                )
        yield archive


def zip_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield each file's path and content, without folders and an operating system's own files."""
    with open_zip(file, limits.MAX_BYTES) as archive:
        for member in archive.infolist():
            path = PurePosixPath(member.filename.replace("\\", "/"))
            if not member.is_dir() and not any(p.startswith(_SYSTEM_FILES) for p in path.parts):
                with archive.open(member) as content:
                    yield str(path), io.BytesIO(content.read(member.file_size + 1))
