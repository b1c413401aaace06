"""The `lightloom` command. Only the chosen subcommand is imported, so that help is instant."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NoReturn

COMMANDS = {
    "serve": "run the service",
    "design": "find geometries for a spectrum in a file, or for bands",
    "spectrum": "compute the spectrum of a geometry",
    "far-field": "compute the far field of an array's layout",
    "upload": "preview or store your own simulations",
    "generate": "simulate a dataset",
    "train": "train a model on a dataset",
    "finetune": "adapt a model to a dataset",
    "jobs": "list, follow, cancel or delete jobs",
    "models": "list, show, download, upload or delete models",
    "datasets": "list, show, download or delete datasets",
    "worker": "run jobs for a service",
    "rebuild": "simulate and train a shipped model from nothing",
}
LOCAL_COMMANDS = ("serve", "worker", "rebuild")
WRONG_OPTIONS, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_OPTIONS, f"{self.prog}: {message.removeprefix('argument ')}. See --help.\n")


def main(argv: Sequence[str] | None = None) -> None:
    """Run a subcommand. A failure exits with its message, and a status that tells its kind."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every encoding has θ or ≥.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:] if argv is None else list(argv), owns_process=argv is None)
    except KeyboardInterrupt as interrupt:
        print("lightloom: Interrupted.", *interrupt.args, file=sys.stderr)
        sys.exit(INTERRUPTED)


def _run(words: list[str], *, owns_process: bool) -> None:
    parser = _Parser(
        "lightloom",
        description="Nanophotonic design as a service.",
        epilog="Start with `lightloom serve`. LIGHTLOOM_URL and LIGHTLOOM_API_KEY name another "
        "service. `lightloom COMMAND --help` gives examples.",
    )
    commands = parser.add_subparsers(required=True, metavar="command")
    parsers = {name: commands.add_parser(name, help=text) for name, text in COMMANDS.items()}
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words or ["--help"])  # It exits, with help or with an error.

    is_brief = owns_process and words[0] not in LOCAL_COMMANDS
    with _importing_lightly() if is_brief else nullcontext():
        from lightloom.cli.failures import exiting_on_failure

        command = importlib.import_module(f"lightloom.cli.{words[0].replace('-', '_')}")
    own = parsers[words[0]]
    own.description, own.formatter_class = command.__doc__, argparse.RawDescriptionHelpFormatter
    command.add_arguments(own)
    arguments = own.parse_intermixed_args(words[1:])
    with exiting_on_failure(own, arguments):
        command.run(arguments)


@contextmanager
def _importing_lightly() -> Iterator[None]:
    """A command that calls a service spends most of its time on imports and on its exit."""
    gc.disable()
    atexit.register(gc.freeze)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"

    from lightloom.problems.values import Stored, Value

    for base in (Value, Stored):  # A command reads only a few kinds of answer.
        base.model_config["defer_build"] = True
    yield
    gc.freeze()
    gc.enable()
