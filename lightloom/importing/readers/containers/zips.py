"""Zip archives, within limits of expansion."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO, Literal

from lightloom.importing.readers import limits
from lightloom.importing.readers.curves import Upload
from lightloom.problems.errors import InvalidInputError

Members = dict[str, IO[bytes]]
_SYSTEM_FILES = ("__MACOSX", ".", "~$", "Thumbs.db", "desktop.ini")
_ENCRYPTED = 1


def is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4) in (b"PK\3\4", b"PK\5\6")


def expanded_bytes(archive: zipfile.ZipFile) -> int:
    """`zipfile` reads no more of a member than its stated size, so that can be trusted."""
    return sum(member.file_size for member in archive.infolist())


@contextmanager
def open_zip(
    file: IO[bytes], most_bytes: int, kind: str = "zip, NPZ or xlsx file"
) -> Iterator[zipfile.ZipFile]:
    with limits.refusing_damage(kind), zipfile.ZipFile(file) as archive:
        limits.check_count(len(archive.infolist()), limits.MAX_MEMBERS, "files")
        limits.check_size(expanded_bytes(archive), most_bytes, "expands to")
        for member in archive.infolist():
            # The other methods expand a whole block, whatever size is stated.
            is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & _ENCRYPTED or not is_plain:
                raise InvalidInputError(
                    "The zip has a password or a rare compression. Zip it again with Deflate."
                )
        yield archive


def packing(
    file: IO[bytes], most_bytes: int | None = None
) -> Literal["xlsx", "npz", "folder"] | None:
    """Say which kind of zip a file is, if any."""
    if not is_zip(file):
        return None
    with open_zip(file, most_bytes or limits.MAX_BYTES) as archive:
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "xlsx"
    return "npz" if names and all(name.endswith(".npy") for name in names) else "folder"


def zip_members(file: IO[bytes]) -> Members:
    """Return each file's content by its path, without an operating system's own files."""
    members: Members = {}
    with open_zip(file, limits.MAX_BYTES) as archive:
        total_bytes = expanded_bytes(archive)
        for member in archive.infolist():
            path = PurePosixPath(member.filename.replace("\\", "/"))
            if member.is_dir() or any(part.startswith(_SYSTEM_FILES) for part in path.parts):
                continue
            with archive.open(member) as packed:
                members[str(path)] = content = io.BytesIO(packed.read(member.file_size + 1))
            if is_zip(content):  # A workbook or an NPZ file expands once more.
                with suppress(InvalidInputError), open_zip(content, limits.MAX_BYTES) as inner:
                    total_bytes += expanded_bytes(inner)
                limits.check_size(total_bytes, limits.MAX_BYTES, "expands to")
    return members


def unpacked(uploads: Sequence[Upload]) -> Members:
    """Return the files by their paths. Several files are the same as a zip of them."""
    if len(uploads) == 1 and packing(uploads[0].file) == "folder":
        return zip_members(uploads[0].file)
    if len(members := dict(uploads)) < len(uploads):
        raise InvalidInputError("Two files have the same name. Rename one, or send a zip.")
    return members
