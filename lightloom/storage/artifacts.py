"""Stored problems, datasets and models: a row with the card, which names the files."""

import re
import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from lightloom.jobs.contract.status import LIVE_STATES, Json
from lightloom.problems.errors import ConflictError, NotFoundError, UnavailableError
from lightloom.storage.database import Database
from lightloom.storage.files import Files, has_checksum, with_checksum
from lightloom.storage.tables import artifacts, jobs, needs, sweeps

Kind = Literal["problem", "dataset", "model"]

UPLOAD_SECONDS = 6 * 3600  # After this, the files of an unfinished upload are litter.


class NeedsForceError(ConflictError):
    """A deletion that `force` would allow."""

    code = "needs_force"


@dataclass(frozen=True)
class Artifact:
    """A problem, dataset or model. `needs` are the stored ones that it was made from."""

    id: str
    kind: Kind
    card: Json
    files: Sequence[str]
    needs: Collection[str] = ()
    name: str = ""


def new_id(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(6)}"


def not_found(kind: str, name: str) -> NotFoundError:
    return NotFoundError(f"There is no {kind} {name[:100]!r}. GET /v1/{kind}s lists them.", kind)


def check_id(kind: str, name: str) -> str:
    """Keep text that cannot be an id, such as a NUL, away from the database."""
    if not re.fullmatch(rf"{kind}-[0-9a-f]+", name):
        raise not_found(kind, name)
    return name


class Artifacts:
    """A file is kept for as long as an artifact names it, or its job is live."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database, self._files = database, files

    def get(self, kind: Kind, artifact_id: str) -> Artifact:
        query = select(artifacts).where(artifacts.c.id == check_id(kind, artifact_id))
        with self._database.transaction(write=False) as connection:
            row = connection.execute(query).first()
        if row is None:
            raise not_found(kind, artifact_id)
        return Artifact(row.id, kind, _card(row), row.files)

    def read(self, artifact: Artifact, index: int = 0) -> bytes:
        """Return one of its files, or refuse the artifact by its name."""
        try:
            return self._files.read(artifact.files[index])
        except ConflictError as error:
            raise ConflictError(
                f"{artifact.id} cannot be used. {error} Restore that file from a backup, or delete "
                f"the {artifact.kind} and make it again."
            ) from error

    def records(self, artifact_ids: Collection[str]) -> dict[str, Json]:
        """Return the name, the date and the job of each of these that is stored."""
        columns = artifacts.c["id", "name", "created_at", "folder"]
        with self._database.transaction(write=False) as connection:
            rows = connection.execute(select(*columns).where(artifacts.c.id.in_(artifact_ids)))
            return {
                row.id: {
                    "name": row.name,
                    "created_at": datetime.fromtimestamp(row.created_at, UTC),
                    "job": row.folder if row.folder.startswith("job-") else None,
                }
                for row in rows
            }

    def rename(self, kind: Kind, artifact_id: str, name: str) -> None:
        own = update(artifacts).where(artifacts.c.id == check_id(kind, artifact_id))
        with self._database.transaction() as connection:
            if not connection.execute(own.values(name=name)).rowcount:
                raise not_found(kind, artifact_id)

    def cards(self, kind: Kind, offset: int, limit: int) -> tuple[list[Json], int]:
        """Return some cards, newest first, and how many there are in all."""
        query = select(artifacts.c.card, artifacts.c.name).where(artifacts.c.kind == kind)
        page = query.order_by(artifacts.c.created_at.desc(), artifacts.c.id)
        with self._database.transaction(write=False) as connection:
            total = connection.execute(query.with_only_columns(func.count())).scalar_one()
            return list(map(_card, connection.execute(page.offset(offset).limit(limit)))), total

    @contextmanager
    def upload_folder(self) -> Iterator[str]:
        """Give a new folder, whose files go again unless the block calls `add`."""
        folder = new_id("upload")
        with self._database.transaction() as connection:
            self.mark_for_sweep(connection, folder, after_seconds=UPLOAD_SECONDS)
        try:
            yield folder
        finally:
            self._sweep_soon(folder)

    def add(self, made: Sequence[Artifact], folder: str = "") -> None:
        """Store all of them or none. Only those with files need a folder."""
        with self._database.transaction() as connection:
            for artifact in made:
                self.register(connection, artifact, folder)

    def register(
        self, connection: Connection, artifact: Artifact, folder: str, job_name: str = ""
    ) -> None:
        """One that is there already stays: it is the same problem, or the same upload again."""
        name = artifact.name or artifact.card.get("name") or job_name
        statement = self._database.insert(artifacts).values(
            id=artifact.id,
            kind=artifact.kind,
            name=name.replace("\0", ""),  # PostgreSQL's text cannot hold it.
            card=artifact.card,
            files=list(artifact.files),
            folder=folder if artifact.files else artifact.id,
            created_at=self._database.now,
        )
        if connection.scalar(statement.on_conflict_do_nothing().returning(artifacts.c.id)):
            self.hold(connection, artifact.id, artifact.needs)

    def hold(self, connection: Connection, user_id: str, artifact_ids: Collection[str]) -> None:
        """Record that a job or a model needs some artifacts."""
        for artifact_id in sorted(set(artifact_ids)):
            _lock(connection, artifact_id)
            connection.execute(insert(needs).values(user_id=user_id, artifact_id=artifact_id))

    def delete(self, kind: Kind, artifact_id: str, *, force: bool) -> None:
        """Refuse while a job needs it, and unless forced, while a model records it as a source."""
        is_needed = needs.c.artifact_id == check_id(kind, artifact_id)
        with self._database.transaction() as connection:
            folder = _lock(connection, artifact_id)
            users = sorted(connection.scalars(select(needs.c.user_id).where(is_needed)))
            if users and users[0].startswith("dataset-"):
                raise ConflictError(f"{users[0]} holds samples of {artifact_id}. Delete it first.")
            if users and users[0].startswith("job-"):
                raise ConflictError(f"{users[0]} needs {artifact_id}. Wait for it, or cancel it.")
            if users and not force:
                raise NeedsForceError(
                    f"{users[0]} was trained from {artifact_id}, and needs it to be trained again. "
                    "Delete that model first, or use `force` to delete this all the same."
                )
            connection.execute(delete(needs).where(is_needed | (needs.c.user_id == artifact_id)))
            connection.execute(delete(artifacts).where(artifacts.c.id == artifact_id))
            self.mark_for_sweep(connection, folder)
        self._sweep_soon(folder)

    def add_missing_checksums(self) -> None:
        """Release 0.1.0 kept none. A shard has its zip's own, but weights need one from now on."""
        query = select(artifacts.c.id, artifacts.c.files).where(artifacts.c.kind == "model")
        with self._database.transaction(write=False) as connection:
            rows = [row for row in connection.execute(query) if not has_checksum(row.files[0])]
        for row in rows:
            with suppress(ConflictError):  # It is refused again whenever it is used.
                files = [with_checksum(path, self._files.read(path)) for path in row.files]
                with self._database.transaction() as connection:
                    connection.execute(update(artifacts).filter_by(id=row.id).values(files=files))

    def mark_for_sweep(self, connection: Connection, folder: str, after_seconds: float = 0) -> None:
        due_at = self._database.now + after_seconds
        connection.execute(insert(sweeps).values(folder=folder, due_at=due_at))

    def sweep_due(self) -> None:
        """Remove the files that ended jobs, lost attempts and deletions have left."""
        with self._database.transaction(write=False) as connection:
            due = connection.execute(select(sweeps).where(sweeps.c.due_at <= self._database.now))
            marks = due.all()
        for mark in marks:
            self._sweep(mark.folder)
            with self._database.transaction() as connection:
                connection.execute(delete(sweeps).filter_by(**mark._mapping))

    def _sweep_soon(self, folder: str) -> None:
        """The change is committed, so it has succeeded even if its files must wait for the mark."""
        with suppress(UnavailableError):
            self._sweep(folder)

    def _sweep(self, folder: str) -> None:
        # In this order: a job's artifacts exist by the time that it is no longer live.
        live = select(jobs.c.id).where(jobs.c.id == folder, jobs.c.state.in_(LIVE_STATES))
        named = select(artifacts.c.files).where(artifacts.c.folder == folder)
        with self._database.transaction(write=False) as connection:
            if connection.scalar(live):
                return
            keep = [path for paths in connection.scalars(named) for path in paths]
        self._files.clear(folder, keep)


def _card(row: Row[*tuple[Any, ...]]) -> Json:
    """A card that holds a name shows the latest one."""
    return dict(row.card, name=row.name) if "name" in row.card else dict(row.card)


def _lock(connection: Connection, artifact_id: str) -> str:
    """Keep a deletion and a new need from crossing. Return the artifact's folder."""
    query = select(artifacts.c.folder).where(artifacts.c.id == artifact_id).with_for_update()
    if (folder := connection.scalar(query)) is None:
        raise not_found(artifact_id.partition("-")[0], artifact_id)
    return str(folder)
