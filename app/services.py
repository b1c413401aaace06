"""What the routes share for as long as the service runs."""

from typing import Annotated

from fastapi import Depends, Request

from lightloom.app.lanes import Lanes
from lightloom.catalog.lookup import Catalog
from lightloom.compute.devices import choose_device
from lightloom.jobs.broker import Broker
from lightloom.problems.errors import UnavailableError
from lightloom.settings import Settings
from lightloom.storage.store import Store
from lightloom.storage.workers import WorkerCount


class Services:
    """The state of the stores is as of the last check, so that /health never waits for them."""

    workers: WorkerCount | None  # None while the database is away.
    can_store_files: bool

    def __init__(self, settings: Settings) -> None:
        self.store, self.broker, self.lanes = Store(settings), Broker(settings), Lanes()
        self.check_stores()
        self._device = choose_device(settings.device)

    def catalog(self) -> Catalog:
        return Catalog(self.store, self._device)

    def check_stores(self) -> None:
        self.can_store_files = self.store.files.is_writable()
        try:
            self.workers = self.store.workers.count()
        except UnavailableError:
            self.workers = None

    def do_chores(self) -> None:
        """Workers do the same, but a job must not stay `running` when the last of them has died."""
        self.check_stores()
        self.store.leases.recover()
        self.store.artifacts.sweep_due()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


ServicesDep = Annotated[Services, Depends(_services)]
