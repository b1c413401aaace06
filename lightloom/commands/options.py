"""The options that several subcommands share, and the client that they lead to."""

import json
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from lightloom.client import Client, UnreachableError
from lightloom.client.encoding import given
from lightloom.commands.failures import NO_SERVICE, UsageError, fail
from lightloom.commands.output import warn
from lightloom.commands.text import flag, in_flags
from lightloom.domain.files import Answers

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_shared(parser: ArgumentParser, *, plot: str = "", has_request: bool = True) -> None:
    """`plot` says what the command can draw."""
    group = parser.add_argument_group("service and output")
    group.add_argument("--url", help="the service; by default LIGHTLOOM_URL, or this machine's")
    group.add_argument("--json", action="store_true", help="print the whole answer as JSON")
    if plot:
        group.add_argument(
            "--plot", type=_plot_path, metavar="FILE", help=f"draw {plot}, as PNG, SVG or PDF"
        )
    if has_request:
        group.add_argument(
            "--set",
            type=_setting,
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


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def named(text: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip() or not value.strip():
        raise ArgumentTypeError(f"{text!r} is not of the form {example}")
    return name.strip(), value.strip()


def new_file(text: str) -> Path:
    """Refuse a path that cannot be written before the work, not after it."""
    path = Path(text).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise ArgumentTypeError(f"{text!r} is not a file in a folder that exists")
    return path


def _plot_path(text: str) -> Path:
    if Path(text).suffix.lower() not in PLOT_SUFFIXES:
        raise ArgumentTypeError(f"{text!r} must end in one of {', '.join(PLOT_SUFFIXES)}")
    return new_file(text)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form seed=1")
    if name == "file":
        raise ArgumentTypeError("the file is an argument of its own")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError as error:
        if value.startswith(("{", "[")):
            raise ArgumentTypeError(f"{value!r} is not JSON: {error}") from None
        return name.replace("-", "_"), value
