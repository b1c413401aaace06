"""The `lightloom` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

LOWEST_PRIORITY = 19


def main(argv: Sequence[str] | None = None) -> None:
    """Run a subcommand. A refusal exits with status 1 and its message."""
    arguments = _parser().parse_args(argv)

    if getattr(arguments, "data_dir", None):
        os.environ["LIGHTLOOM_DATA_DIR"] = arguments.data_dir  # Child workers inherit it.
    logging.basicConfig(format="%(levelname)-9s %(message)s")
    logging.getLogger("lightloom").setLevel(logging.INFO)

    from pydantic import ValidationError

    from lightloom.domain.errors import LightloomError
    from lightloom.domain.values import as_refusal

    try:
        arguments.run(arguments)
    except LightloomError as error:
        sys.exit(f"lightloom: {error.describe()}")
    except ValidationError as error:
        fault = error.errors()[0]
        sys.exit(f"lightloom: LIGHTLOOM_{str(fault['loc'][0]).upper()}: {as_refusal(fault)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("lightloom", description="Nanophotonic design as a service.")
    commands = parser.add_subparsers(required=True, metavar="command")

    serve = commands.add_parser("serve", help="run the service")
    serve.add_argument("--host", default="127.0.0.1", help="any other needs LIGHTLOOM_API_KEY")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--workers", type=int, default=1, help="0 runs the API alone")
    serve.set_defaults(run=_serve)

    worker = commands.add_parser("worker", help="run jobs for a service")
    worker.add_argument("--cores", type=int, help="the cores to use; all by default")
    worker.add_argument("--check", action="store_true", help="only ask if one runs on this host")
    worker.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
    worker.set_defaults(run=_work)
    for command in (serve, worker):
        command.add_argument("--data-dir", help="the folder of the database and the files")

    rebuild = commands.add_parser("rebuild", help="simulate and train a shipped model from nothing")
    rebuild.add_argument("model", help="such as absorber or spheres-si")
    rebuild.add_argument("--out", type=Path, required=True, help="the folder to write it to")
    rebuild.set_defaults(run=_rebuild)
    return parser


def _serve(arguments: argparse.Namespace) -> None:
    import uvicorn

    from lightloom.app.guard import is_loopback
    from lightloom.settings import Settings

    settings = Settings()
    if not is_loopback(arguments.host) and settings.api_key is None:
        sys.exit(f"lightloom: Others can reach {arguments.host}. Set LIGHTLOOM_API_KEY first.")

    from lightloom.app.main import create_app
    from lightloom.physics.cores import core_count
    from lightloom.worker.supervisor import supervised_workers

    app = create_app(settings)
    if not (settings.database_url and settings.files_url):
        logging.getLogger("lightloom").info("Data is in %s", settings.data_dir)
    # Uvicorn raises the signal again after its own shutdown. The workers have yet to stop then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with supervised_workers(app.state.services.store.leases, arguments.workers, core_count()):
        uvicorn.run(app, host=arguments.host, port=arguments.port)


def _work(arguments: argparse.Namespace) -> None:
    from lightloom.settings import Settings
    from lightloom.storage.store import Store
    from lightloom.worker.supervisor import worker_id

    if arguments.check:
        is_alive = Store(Settings()).leases.has_worker(worker_id(pid=""))
        sys.exit(0 if is_alive else "lightloom: No worker is alive on this host.")
    # Both must come before torch starts its threads. Inference goes first on a shared machine.
    os.nice(LOWEST_PRIORITY)
    if arguments.cores:
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(arguments.cores)

    from lightloom.worker.main import Worker, stop_when_input_closes

    if arguments.supervised:
        stop_when_input_closes()
    Worker(Settings()).run()


def _rebuild(arguments: argparse.Namespace) -> None:
    from lightloom.physics.devices import choose_device
    from lightloom.settings import Settings
    from lightloom.workflows.shipped import rebuild

    def report(share: float) -> None:
        print(f"\r{share:.1%}", end="", file=sys.stderr)

    card = rebuild(arguments.model, arguments.out, choose_device(Settings().device), report)
    print(f"\n{card.id}: {card.scores}")


if __name__ == "__main__":
    main()
