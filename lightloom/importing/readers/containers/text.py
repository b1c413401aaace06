"""Bytes as text."""

import io
import re
from collections.abc import Iterator
from typing import IO

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.limits import check_size
from lightloom.problems.errors import InvalidInputError

CHUNK_CHARACTERS = 2**20
MAX_LINE_CHARACTERS = 2**23
# A few headings are too little to tell rarer encodings from these.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1251 cp932 gb18030"
_NUMBERS = re.compile(rb"[-+.,;\d\s]{9,}|\0{3,}")  # They are the same in every encoding.


def size_bytes(file: IO[bytes]) -> int:
    """Return a file's size, and rewind it."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def _detected(file: IO[bytes]) -> str:
    import chardet

    words = _NUMBERS.sub(b"  ", file.read(2**16))
    if not (encoding := chardet.detect(words, include_encodings=_ENCODINGS.split())["encoding"]):
        raise InvalidInputError(
            "This is not a kind of file that lightloom reads. Send text or CSV, xlsx, Touchstone, "
            "JCAMP-DX, NPZ, MAT or a zip. If it is text, give its `encoding`."
        )
    file.seek(0)
    return encoding.replace("ascii", "utf-8")  # Only its start has been seen.


def text_chunks(file: IO[bytes], most_bytes: int, findings: Findings) -> Iterator[str]:
    """Yield the text as whole lines that end in \\n, with one chunk in memory at a time."""
    check_size(size_bytes(file), most_bytes)
    encoding = findings.answers.encoding or _detected(file)
    is_certain = findings.answers.encoding or encoding.lower().startswith("utf")
    stream = io.TextIOWrapper(file, encoding, errors="replace")
    try:
        while chunk := stream.read(CHUNK_CHARACTERS):
            stop_if_cancelled()
            rest = stream.readline(MAX_LINE_CHARACTERS)
            check_size(len(rest) + 1, MAX_LINE_CHARACTERS, "has a line of")
            if "\ufffd" in chunk or not (is_certain or chunk.isascii()):
                findings.warn(f"It is read as {encoding}. If its names look wrong, set `encoding`.")
            yield (chunk + rest).replace("\ufeff", "").replace("\0", "")
    except UnicodeError:
        raise InvalidInputError(f"It is not text in {encoding}. Correct `encoding`.") from None
    finally:
        if not file.closed:
            stream.detach()  # The file stays open, since it is the caller's.
