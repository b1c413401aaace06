"""Transactions on SQLite or PostgreSQL, and migration to the current schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Double, inspect, literal_column
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lightloom.problems.errors import InvalidInputError, UnavailableError
from lightloom.storage.postgres import Postgres
from lightloom.storage.sqlite import Sqlite

VERSION_TABLE = "lightloom_version"  # Another program may keep Alembic's usual one here.


class Database:
    """`now` is the database's time, for use in any statement, so workers' clocks need not agree.

    `insert` starts a statement that can say what to do `on_conflict`.
    """

    def __init__(self, address: Path | str) -> None:
        """Take the path of a SQLite file, or the URL of a PostgreSQL database."""
        with _explained():
            self._backend = Sqlite(address) if isinstance(address, Path) else Postgres(address)
        self.now, self.insert = literal_column(self._backend.now, Double), self._backend.insert

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Connection]:
        """Commit on leaving the block, or roll back on an error."""
        with _explained(), self._backend.begin(write=write) as connection:
            yield connection

    def migrate(self) -> None:
        """Bring the schema up to date. Processes that start together take turns."""
        with self.transaction() as connection:
            self._backend.take_turn(connection)
            names = set(inspect(connection).get_table_names())
            if VERSION_TABLE not in names and {"alembic_version", "needs", "sweeps"} <= names:
                # Release 0.1.0 kept its version under the usual name.
                copy = f"CREATE TABLE {VERSION_TABLE} AS SELECT * FROM alembic_version"
                connection.exec_driver_sql(copy)
                connection.exec_driver_sql("DROP TABLE alembic_version")
            config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
            config.set_main_option("script_location", "lightloom.storage:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InvalidInputError(
                    f"The database has a version that this lightloom does not know ({error}). "
                    "Upgrade lightloom."
                ) from error

    def close(self) -> None:
        self._backend.engine.dispose()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise
    except (DBAPIError, OSError, PoolTimeoutError) as error:
        cause = " ".join(str(error.orig if isinstance(error, DBAPIError) else error).split())
        raise UnavailableError(
            f"The database failed: {cause.rstrip('.?')}. Check that it runs, and that its disk is "
            "writable and has room."
        ) from error
