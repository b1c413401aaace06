"""A service and its worker on threads: processes take longer to start than the tests to run."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import uvicorn

from lightloom.app.errors import refusal
from lightloom.app.main import create_app
from lightloom.learning import ensemble_training
from lightloom.settings import Settings
from lightloom.worker.attempt import Attempt
from tests.harness.processes import free_port, wait_until

TINY = {"members": 2, "member_widths": [8], "surrogate_widths": [8], "mixture_widths": [8]}


class Gate:
    """Turns away the next requests to the API, one for each (status, Retry-After) in `refusals`."""

    def __init__(self, app):
        self._app, self.refusals, self.port = app, [], free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    async def __call__(self, scope, receive, send):
        if not (self.refusals and scope.get("path", "").startswith("/v1/")):
            return await self._app(scope, receive, send)
        status, seconds = self.refusals.pop(0)
        response = refusal(status, "It is full.")
        del response.headers["Retry-After"]
        if seconds is not None:
            response.headers["Retry-After"] = str(seconds)
        return await response(scope, receive, send)


@contextmanager
def threaded_service(folder, api_key):
    app = create_app(Settings(data_dir=folder, api_key=api_key))
    gate, stopping = Gate(app), threading.Event()
    server = uvicorn.Server(uvicorn.Config(gate, port=gate.port, log_config=None))
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as threads:
        patch.setattr(ensemble_training, "SKETCH_ROWS", 256)
        threads.submit(server.run)
        worker = threads.submit(_work, app.state.services.store, stopping)
        try:
            wait_until(lambda: server.started)
            yield gate
        finally:
            server.should_exit = True
            stopping.set()
    worker.result()


def _work(store, stopping):
    store.workers.announce("test", 3600, memory_bytes=2**34, is_ready=True)
    while not stopping.wait(0.02):
        for job in store.jobs.page("queued", None, 0, 10)[0]:
            while lease := store.leases.claim(job.id, "test"):
                Attempt(store, lease, "cpu", stopping).run()
