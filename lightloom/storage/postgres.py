"""A PostgreSQL server. Its URL goes to libpq as it is, so it means what it does to `psql`."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine
from sqlalchemy.dialects import postgresql

from lightloom.problems.errors import InvalidInputError

# Connecting and reading wait for no lock, so a server that takes longer has stopped answering.
READ_SECONDS, WRITE_SECONDS = 3, 30
MIGRATION_LOCK = 0x6C6C6F6F6D  # Any number that other programs do not use.


class _TimedConnection(psycopg.Connection[Any]):
    """The kernel of a frozen server still acknowledges packets, so only a deadline finds it out."""

    is_writing = False
    is_silent: threading.Event

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        seconds = WRITE_SECONDS if self.is_writing else READ_SECONDS
        deadline = time.monotonic() + seconds
        try:
            return super().wait(gen, interval, seconds)
        except psycopg.OperationalError:
            if time.monotonic() < deadline:
                raise
            self.is_silent.set()
            self.close()
            raise TimeoutError(f"it gave no answer in {seconds} s") from None


class Postgres:
    """While the server is silent, one caller at a time waits for it and the others fail at once."""

    now = "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"
    insert = staticmethod(postgresql.insert)

    def __init__(self, url: str) -> None:
        try:
            options = conninfo_to_dict(re.sub(r"^(postgres(ql)?)\+\w+", r"\1", url))
        except psycopg.ProgrammingError:  # Its message may repeat the password.
            raise InvalidInputError(
                "Give sqlite:///path, or a URL that psql accepts, such as "
                "postgresql://user:password@host/name.",
                "LIGHTLOOM_DATABASE_URL",
            ) from None
        timeout = os.environ.get("PGCONNECT_TIMEOUT", READ_SECONDS)
        self._options: dict[str, Any] = {"connect_timeout": timeout, **options}
        self._is_silent, self._trial = threading.Event(), threading.Lock()
        self.engine = create_engine(
            "postgresql+psycopg://", creator=self._connect, pool_pre_ping=True, hide_parameters=True
        )

    @contextmanager
    def begin(self, *, write: bool) -> Iterator[Connection]:
        with self._checked_out() as connection:
            timed: Any = connection.connection.driver_connection
            try:
                with connection.begin():
                    if write:
                        timed.is_writing = True
                        # A worker that is paused inside a transaction must not keep its job locked.
                        connection.exec_driver_sql(
                            "SET LOCAL idle_in_transaction_session_timeout = '10s'"
                        )
                    yield connection
            finally:
                timed.is_writing = False

    def take_turn(self, connection: Connection) -> None:
        """Keep other processes' migrations waiting until this transaction ends."""
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")

    def _checked_out(self) -> Connection:
        with ExitStack() as stack:
            if self._is_silent.is_set():
                if not self._trial.acquire(blocking=False):
                    raise TimeoutError("it has stopped answering")
                stack.callback(self._trial.release)
            connection = self.engine.connect()
            self._is_silent.clear()
        return connection

    def _connect(self) -> _TimedConnection:
        try:
            # Nothing may outlast a transaction, since a pooler gives the next one another session.
            connection = _TimedConnection.connect(prepare_threshold=None, **self._options)
        except psycopg.errors.ConnectionTimeout:
            self._is_silent.set()
            raise
        connection.is_silent = self._is_silent
        return connection
