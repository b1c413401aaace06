"""Everything that outlives a process."""

from contextlib import suppress

from lightloom.problems.errors import UnavailableError
from lightloom.settings import Settings
from lightloom.storage.artifacts import Artifacts
from lightloom.storage.database import Database
from lightloom.storage.files import Files
from lightloom.storage.jobs import Jobs
from lightloom.storage.leases import Leases
from lightloom.storage.uploads import Uploads
from lightloom.storage.workers import Workers


class Store:
    """Opening it applies any migrations."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.database)
        self.database.migrate()
        self.files = Files(settings.files)
        self.artifacts = Artifacts(self.database, self.files)
        self.uploads, self.workers = Uploads(self.database), Workers(self.database)
        self.jobs = Jobs(self.database, self.artifacts, self.workers)
        self.leases = Leases(self.database, self.jobs, self.artifacts, settings.lease_seconds)
        with suppress(UnavailableError):  # The next start tries again.
            self.artifacts.add_missing_checksums()
