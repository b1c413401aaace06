"""Run the API, its web page and its workers."""

import logging
import signal
import socket
import sys
from argparse import ArgumentParser, Namespace

from lightloom.cli import values
from lightloom.cli.local import add_data_dir, limit_threads, local_settings
from lightloom.problems.errors import InvalidInputError

GRACE_SECONDS = 1  # For the requests in hand to finish when the service is stopped.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="any other needs LIGHTLOOM_API_KEY")
    parser.add_argument("--port", type=values.whole(1, 65535), default=8000)
    parser.add_argument("--workers", type=values.whole(0), default=1, help="0 runs the API alone")
    add_data_dir(parser)


def run(arguments: Namespace) -> None:
    limit_threads()

    import uvicorn

    from lightloom.app.guard import is_loopback

    settings = local_settings(arguments.data_dir)
    if not is_loopback(arguments.host) and settings.api_key is None:
        raise InvalidInputError(f"Others can reach {arguments.host}. Set LIGHTLOOM_API_KEY first.")
    _check_address(arguments.host, arguments.port)

    from lightloom.app.main import create_app
    from lightloom.compute.cores import core_count
    from lightloom.worker.supervisor import supervised_workers

    app = create_app(settings)
    services = app.state.services
    if not (settings.database_url and settings.files_url):
        logging.getLogger("lightloom").info("Data is in %s", settings.data_dir)
    # Uvicorn raises the signal again after its own shutdown. The workers have yet to stop then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with supervised_workers(services.store, arguments.workers, core_count()):
        services.check_stores()  # So that the first /health counts the workers as starting.
        uvicorn.run(
            app,
            host=arguments.host,
            port=arguments.port,
            root_path=settings.root_path,
            workers=1,  # Or uvicorn would read WEB_CONCURRENCY.
            timeout_graceful_shutdown=GRACE_SECONDS,
        )


def _check_address(host: str, port: int) -> None:
    """Uvicorn would find out only after the models have loaded and the workers have started."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidInputError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from None
