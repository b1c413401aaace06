"""A database in one local file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.dialects import sqlite

BUSY_SECONDS = 30


class Sqlite:
    """It has one writer at a time, and readers never wait."""

    now = "((julianday('now') - 2440587.5) * 86400)"
    insert = staticmethod(sqlite.insert)

    def __init__(self, path: Path) -> None:
        self._path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _prepare)
        # Processes that switch a new file to WAL together fail instead of waiting.
        with FileLock(path.with_name("start.lock")):
            self.engine.connect().close()
        self._inode = path.stat().st_ino

    @contextmanager
    def begin(self, *, write: bool) -> Iterator[Connection]:
        # An open connection would go on writing to a file that nobody can open again.
        if not self._path.exists() or self._path.stat().st_ino != self._inode:
            raise OSError("its file has been removed or replaced, so lightloom needs a restart")
        with self.engine.begin() as connection:
            # Taking the write lock first lets a second writer wait, rather than fail.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection

    def take_turn(self, connection: Connection) -> None:
        """Every writer has the whole file to itself already."""


def _prepare(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
