"""Idempotency keys for uploads. A key fixes the id, so a repeat can only store the same row."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import delete, exists

from lightloom.problems.errors import ConflictError, LightloomError, UnavailableError
from lightloom.storage.artifacts import Kind, new_id
from lightloom.storage.database import Database
from lightloom.storage.tables import artifacts, uploads

KEY_SECONDS = 7 * 24 * 3600


class Uploads:
    """The keys of the last week."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def reserved_id(self, kind: Kind, key: str, digest: str) -> Iterator[str]:
        """Give the id for an upload's content. A refused upload leaves its key free."""
        now, own = self._database.now, uploads.c.key == key
        statement = self._database.insert(uploads).values(
            key=key, digest=digest, artifact_id=new_id(kind), created_at=now
        )
        # An update that changes nothing, which returns the earlier row.
        statement = statement.on_conflict_do_update(index_elements=["key"], set_={"key": key})
        with self._database.transaction() as connection:
            connection.execute(delete(uploads).where(uploads.c.created_at < now - KEY_SECONDS))
            row = connection.execute(statement.returning(uploads)).one()
        if row.digest != digest:
            raise ConflictError("Another upload has this key. Use a new key.", "Idempotency-Key")
        try:
            yield row.artifact_id
        except LightloomError as error:
            if not isinstance(error, UnavailableError):  # A twin may yet succeed under this id.
                is_stored = exists().where(artifacts.c.id == row.artifact_id)
                with suppress(UnavailableError), self._database.transaction() as connection:
                    connection.execute(delete(uploads).where(own, ~is_stored))
            raise
