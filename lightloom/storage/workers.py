"""The workers that are alive, and whether a job would fit in their memory."""

from typing import NamedTuple

from sqlalchemy import delete, select

from lightloom.compute import machine
from lightloom.problems.errors import InvalidInputError
from lightloom.storage.database import Database
from lightloom.storage.tables import workers

IDLE_WORKER_BYTES = 500 * 2**20
FORGET_SECONDS = 3600


class WorkerCount(NamedTuple):
    ready: int
    starting: int


class Workers:
    """A worker counts as alive for as long as it last announced."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._alive = select(workers).where(workers.c.alive_until > database.now)

    def announce(
        self, worker_id: str, for_seconds: float, memory_bytes: int, is_ready: bool = False
    ) -> None:
        """With 0 seconds, the worker has gone."""
        now = self._database.now
        row = {"alive_until": now + for_seconds, "memory_bytes": memory_bytes, "is_ready": is_ready}
        statement = self._database.insert(workers).values(id=worker_id, **row)
        with self._database.transaction() as connection:
            connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=row))
            connection.execute(delete(workers).where(workers.c.alive_until < now - FORGET_SECONDS))

    def count(self) -> WorkerCount:
        with self._database.transaction(write=False) as connection:
            are_ready = [row.is_ready for row in connection.execute(self._alive)]
        return WorkerCount(ready=sum(are_ready), starting=are_ready.count(False))

    def has_ready(self, id_prefix: str) -> bool:
        with self._database.transaction(write=False) as connection:
            rows = connection.execute(self._alive)
            return any(row.is_ready and row.id.startswith(id_prefix) for row in rows.all())

    def least_memory_bytes(self) -> int:
        """Any worker may take a job, so the smallest counts. With none, this machine stands in."""
        with self._database.transaction(write=False) as connection:
            sizes: list[int] = [row.memory_bytes for row in connection.execute(self._alive)]
        return min(sizes) if sizes else machine.memory_bytes()

    def check_memory(self, needed_bytes: int, remedy: str, *field: str) -> None:
        """Refuse work that needs more than a worker has left when it is idle."""
        needed_bytes += IDLE_WORKER_BYTES
        if needed_bytes > (held_bytes := self.least_memory_bytes()):
            if needed_bytes < machine.memory_bytes() and sum(self.count()) > 1:
                remedy += " With fewer --workers, each has more."
            raise InvalidInputError(
                f"This needs about {needed_bytes / 2**30:,.1f} GiB of memory, and a worker has "
                f"{held_bytes / 2**30:,.1f}. {remedy}",
                *field,
            )
