"""Bytes as text."""

import io
from collections.abc import Iterator
from typing import IO

from lightloom.importing.readers.limits import check_size
from lightloom.problems.errors import InvalidInputError

CHUNK_CHARACTERS = 2**20
MAX_LINE_CHARACTERS = 2**23
# Numbers and a few headings are too little to tell rarer encodings from these.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_PARTS_OF_CHARACTERS = bytes(range(128, 256))


def size_bytes(file: IO[bytes]) -> int:
    """Return a file's size, and rewind it."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def _find_encoding(file: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    head = file.read(2**16).rstrip(_PARTS_OF_CHARACTERS)
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    # Its own ranking expects prose, and would take − and µ for mojibake.
    match = max(matches, key=lambda each: each.multi_byte_usage, default=None)
    if match is None:
        raise InvalidInputError(
            "This is not a kind of file that lightloom reads. "
            "Send text or CSV, xlsx, Touchstone, NPZ, MAT or a zip."
        )
    file.seek(0)
    return match.encoding


def text_chunks(file: IO[bytes], most_bytes: int, encoding: str = "") -> Iterator[str]:
    """Yield the text as whole lines that end in \\n, with one chunk in memory at a time."""
    check_size(size_bytes(file), most_bytes)
    stream = io.TextIOWrapper(file, encoding or _find_encoding(file), errors="replace")
    try:
        while chunk := stream.read(CHUNK_CHARACTERS):
            rest = stream.readline(MAX_LINE_CHARACTERS)
            check_size(len(rest) + 1, MAX_LINE_CHARACTERS, "has a line of")
            yield (chunk + rest).replace("\ufeff", "").replace("\0", "")
    finally:
        if not file.closed:
            stream.detach()  # The file stays open, since it is the caller's.
