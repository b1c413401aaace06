"""Run jobs for a service that has the same database, broker and files."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from lightloom.cli import values
from lightloom.cli.local import add_data_dir, local_settings

LOWEST_PRIORITY = 19


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--cores", type=values.whole(1), help="the cores to use; all by default")
    parser.add_argument("--check", action="store_true", help="only ask if one runs on this host")
    parser.add_argument("--supervised", action="store_true", help=SUPPRESS)
    add_data_dir(parser)


def run(arguments: Namespace) -> None:
    from lightloom.storage.store import Store
    from lightloom.worker.supervisor import worker_id

    settings = local_settings(arguments.data_dir)
    if arguments.check:
        is_alive = Store(settings).leases.has_worker(worker_id(pid=""))
        sys.exit(0 if is_alive else "lightloom: No worker is alive on this host.")
    # Both must come before torch starts its threads. Inference goes first on a shared machine.
    os.nice(LOWEST_PRIORITY)
    if arguments.cores:
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(arguments.cores)

    from lightloom.worker.main import Worker, stop_when_input_closes

    if arguments.supervised:
        stop_when_input_closes()
    Worker(settings).run()
