"""The options that several subcommands share, and the client that they lead to."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

from lightloom.cli import values
from lightloom.cli.failures import NO_SERVICE, UsageError, fail
from lightloom.cli.output import warn
from lightloom.cli.text import flag, in_flags
from lightloom.client import Client, UnreachableError
from lightloom.client.encoding import given
from lightloom.importing.contract.files import Answers


def add_shared(parser: ArgumentParser, *, plot: str = "", has_request: bool = True) -> None:
    """`plot` says what the command can draw."""
    group = parser.add_argument_group("service and output")
    group.add_argument("--url", help="the service; by default LIGHTLOOM_URL, or this machine's")
    group.add_argument("--json", action="store_true", help="print the whole answer as JSON")
    if plot:
        group.add_argument(
            "--plot", type=values.plot_path, metavar="FILE", help=f"draw {plot}, as PNG, SVG or PDF"
        )
    if has_request:
        group.add_argument(
            "--set",
            type=values.setting,
            action="append",
            default=[],
            metavar="FIELD=JSON",
            help="any other field of the request, as /docs lists them",
        )


def add_file_answers(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("answers to what the file leaves open")
    for name, field in Answers.model_fields.items():
        kinds = [each for each in get_args(field.annotation) if get_origin(each) is Literal]
        choices = f" One of: {', '.join(get_args(kinds[0]))}." if kinds else ""
        is_list = field.default == ()
        text = f"{field.description}{choices}{' Repeat it for several.' * is_list}"
        group.add_argument(
            flag(name),
            action="append" if is_list else "store",
            metavar="X",
            help=in_flags(text, Answers.model_fields).replace("%", "%%"),
        )


def file_answers(arguments: Namespace) -> dict[str, Any]:
    fields = request_fields(arguments, *Answers.model_fields)
    return {name: value for name, value in fields.items() if name in Answers.model_fields}


def request_fields(arguments: Namespace, *names: str, **others: Any) -> dict[str, Any]:
    """Return the named options that were given, and any others, with those of --set on top."""
    fields = {name: getattr(arguments, name) for name in names} | others
    return given(fields) | dict(arguments.set)


def check_id_given(arguments: Namespace, *actions: str) -> None:
    for action in actions:
        if getattr(arguments, action) and arguments.id is None:
            raise UsageError(f"{flag(action)} needs an id")


@contextmanager
def connect(arguments: Namespace) -> Iterator[Client]:
    said: set[str] = set()

    def warn_once(message: str) -> None:
        if message not in said:
            said.add(message)
            warn(in_flags(message, vars(arguments)))

    try:
        with Client(arguments.url, progress=sys.stderr.isatty(), on_warning=warn_once) as client:
            yield client
    except UnreachableError as error:
        fail(NO_SERVICE, str(error))
