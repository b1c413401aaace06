"""The `lightloom` command. Only the chosen subcommand is imported, so that help is instant."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

COMMANDS = {
    "serve": "run the service",
    "design": "find designs for a spectrum in a file, bands or resonances",
    "spectrum": "compute the spectrum of a design, its resonances and its fields",
    "yield": "estimate the share of devices that meet some bands",
    "far-field": "compute the far field of an array's layout",
    "metalens": "lay out a lens, focus it and draw its mask",
    "upload": "preview or store your own simulations",
    "generate": "simulate a dataset",
    "train": "train a model on a dataset",
    "finetune": "adapt a model to a dataset",
    "jobs": "list, follow, cancel or delete jobs",
    "problems": "list, show, store or delete problems",
    "models": "list, show, download, upload or delete models",
    "datasets": "list, show, download or delete datasets",
    "worker": "run jobs for a service",
    "rebuild": "simulate and train a shipped model from nothing",
}
_MODULES = {"far-field": "far_field", "yield": "fabrication_yield"}
WRONG_OPTIONS, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_OPTIONS, f"{self.prog}: {message.removeprefix('argument ')}. See --help.\n")


def main(argv: Sequence[str] | None = None) -> None:
    """Run a subcommand. A failure exits with its message, and a status that tells its kind."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every encoding has θ or ≥.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt as interrupt:
        print("lightloom: Interrupted.", *interrupt.args, file=sys.stderr)
        sys.exit(INTERRUPTED)


def _run(words: list[str]) -> None:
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

    from lightloom.cli.failures import exiting_on_failure

    command = importlib.import_module(f"lightloom.cli.{_MODULES.get(words[0], words[0])}")
    own = parsers[words[0]]
    own.description, own.formatter_class = command.__doc__, argparse.RawDescriptionHelpFormatter
    command.add_arguments(own)
    arguments = own.parse_intermixed_args(words[1:])
    with exiting_on_failure(own):
        command.run(arguments)
