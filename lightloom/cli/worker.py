"""Run jobs for a service that has the same database, broker and files."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from lightloom.cli import values
from lightloom.cli.local import add_data_dir, limit_threads, local_settings

# Linux shares a core by weight: 1024 at niceness 0, and 655 at 2. Beside a busy program a job then
# takes 2.6 times as long, and beside a job a request takes 1.6 times. At 19 a job would starve.
NICENESS = 2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--cores", type=values.whole(1), help="the cores to use; all by default")
    parser.add_argument("--check", action="store_true", help="only ask if one runs on this host")
    parser.add_argument("--supervised", action="store_true", help=SUPPRESS)
    parser.add_argument("--memory-bytes", type=int, help=SUPPRESS)
    add_data_dir(parser)


def run(arguments: Namespace) -> None:
    # All three must come before the numerical libraries start their threads.
    os.nice(NICENESS)
    limit_threads(arguments.cores)
    # A thread that spins while it waits takes the core from the one that it waits for.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # A fifteenth of GNU OpenMP's default.
    os.environ.setdefault("KMP_BLOCKTIME", "0")  # For LLVM's, on macOS.

    from lightloom.compute.machine import memory_bytes
    from lightloom.storage.store import Store
    from lightloom.worker.presence import Presence, worker_id
    from lightloom.worker.supervisor import stop_when_input_closes

    if arguments.supervised:
        stop_when_input_closes()
    store = Store(settings := local_settings(arguments.data_dir))
    if arguments.check:
        is_alive = store.workers.has_ready(worker_id(pid=""))
        sys.exit(0 if is_alive else "lightloom: No worker is alive on this host.")
    presence = Presence(store.workers, arguments.memory_bytes or memory_bytes())
    with presence.kept():
        from lightloom.worker.main import Worker  # Importing torch takes seconds.

        Worker(settings, store, presence).run()
