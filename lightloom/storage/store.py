"""Everything that outlives a process."""

from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock

from lightloom.settings import Settings
from lightloom.storage.artifacts import Artifacts
from lightloom.storage.database import Database
from lightloom.storage.files import Files
from lightloom.storage.jobs import Jobs
from lightloom.storage.leases import Leases


class Store:
    """Opening it applies any migrations."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.database)
        # Processes that switch a new SQLite file to WAL together fail instead of waiting.
        turn: AbstractContextManager[object] = nullcontext()
        if settings.database.startswith("sqlite"):
            turn = FileLock(settings.local_path("start.lock"))
        with turn:
            self.database.migrate()
        self.files = Files(settings.files)
        self.artifacts = Artifacts(self.database, self.files)
        self.jobs = Jobs(self.database, self.artifacts)
        self.leases = Leases(self.database, self.jobs, self.artifacts, settings.lease_seconds)
