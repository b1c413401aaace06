"""Transactions on SQLite or PostgreSQL, and migration to the current schema."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Double, create_engine, event, literal_column, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lightloom.problems.errors import InvalidInputError, UnavailableError

BUSY_SECONDS = 30
MIGRATION_LOCK = 0x6C6C6F6F6D  # Any number that other programs do not use.
# Leases run on the database's clock, so the workers' own clocks need not agree.
_NOW = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}


class Database:
    """`now` is the current time, for use in any statement."""

    def __init__(self, url: str) -> None:
        address, arguments = _address(url)
        self._is_sqlite = address.get_backend_name() == "sqlite"
        self.now = literal_column(_NOW[address.get_backend_name()], Double)
        self._engine = create_engine(
            address,
            connect_args={"timeout": BUSY_SECONDS, **arguments},
            pool_pre_ping=not self._is_sqlite,
            hide_parameters=True,
        )
        if self._is_sqlite:
            event.listen(self._engine, "connect", _prepare_sqlite)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Connection]:
        """Commit on leaving the block, or roll back on an error."""
        try:
            with self._engine.begin() as connection:
                if self._is_sqlite:
                    # Taking the write lock first lets a second writer wait, rather than fail.
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except IntegrityError:
            raise
        except (DBAPIError, OSError, PoolTimeoutError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            raise UnavailableError(
                f"The database failed: {cause}. Check that it runs and that its disk has room."
            ) from error

    def migrate(self) -> None:
        """Bring the schema up to date. Processes that start together take turns."""
        with self.transaction() as connection:
            if not self._is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "lightloom.storage:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InvalidInputError(
                    f"The database has a version that this lightloom does not know ({error}). "
                    "Upgrade lightloom."
                ) from error

    def close(self) -> None:
        self._engine.dispose()


def _address(url: str) -> tuple[URL, dict[str, Any]]:
    """Return the URL with the driver that lightloom installs, and that driver's arguments."""
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = URL.create("unreadable")
    if address.get_backend_name() == "sqlite":
        return address, {"isolation_level": None}
    if address.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError(
            "Give postgresql://user:password@host/name or sqlite:///path.", "LIGHTLOOM_DATABASE_URL"
        )
    mode = str(address.query.get("sslmode", "prefer"))
    modes = {"disable": False, "allow": None, "prefer": None, "require": True}
    context = modes[mode] if mode in modes else ssl.create_default_context()
    address = address.difference_update_query(["sslmode"]).set(drivername="postgresql+pg8000")
    # A worker that is paused inside a transaction must not keep its job locked.
    limits = {"idle_in_transaction_session_timeout": "10s"}
    return address, {"ssl_context": context, "startup_params": limits}


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
