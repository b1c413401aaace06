"""What the routes share that store an upload."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

from fastapi import Header, UploadFile
from pydantic_core import to_json

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.storage.artifacts import Kind, new_id
from lightloom.storage.store import Store

MAX_FILES = 4096

IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="Send it again to store nothing twice."),
]


@contextmanager
def upload_id(
    store: Store, kind: Kind, key: str | None, files: Sequence[UploadFile], fields: object
) -> Iterator[str]:
    """Give the id to store an upload under, which is the same for each repeat with its key."""
    if key is None:
        yield new_id(kind)
        return
    parts = [(each.filename, _digest(each)) for each in files]
    digest = hashlib.sha256(to_json([kind, fields, parts])).hexdigest()
    with store.uploads.reserved_id(kind, key, digest) as artifact_id:
        yield artifact_id


def _digest(upload: UploadFile) -> str:
    digest = hashlib.sha256()
    while piece := upload.file.read(2**20):
        stop_if_cancelled()
        digest.update(piece)
    upload.file.seek(0)
    return digest.hexdigest()
