"""The options that several subcommands share, and the client that they lead to."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, get_args, get_origin

from lightloom.cli import values
from lightloom.cli.failures import NO_SERVICE, UsageError, fail, flag
from lightloom.cli.output import warn
from lightloom.client import Client, UnreachableError
from lightloom.client.encoding import given
from lightloom.importing.contract.files import Answers
from lightloom.problems.requests import Item


def add_source(parser: ArgumentParser, default_model: str) -> None:
    parser.add_argument(
        "--problem",
        type=values.problem,
        metavar="ID|FILE",
        help="solve it with no model: an id, or a definition in a JSON or YAML file",
    )
    parser.add_argument("--model", help=f"in place of a problem; by default {default_model}")


def add_bands(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "bands", "Repeat them for several. TE:530:550=0.7 names a response, and TE,TM:… two."
    )
    for name, limits, form, text in (
        ("--min", ["min"], "VALUE", "at least this value"),
        ("--max", ["max"], "VALUE", "at most this value"),
        ("--between", ["min", "max"], "MIN:MAX", "both; for a phase, the arc from MIN up to MAX"),
    ):
        read = partial(values.band, limits)
        group.add_argument(
            name, dest="bands", type=read, action="append", metavar=f"START:END={form}", help=text
        )


def add_errors(parser: ArgumentParser, effect: str) -> None:
    parser.add_argument(
        "--error",
        dest="errors",
        type=values.error,
        action="append",
        metavar="NAME=SIGMA",
        help=f"a fabrication error, as w=5 or h1=3%%; {effect}",
    )


def add_design(parser: ArgumentParser) -> None:
    parser.add_argument(
        "design", type=values.parameter, nargs="*", metavar="NAME=VALUE", help="each parameter"
    )


def by_name(pairs: list[tuple[str, Item]] | None) -> dict[str, Item] | None:
    if pairs and len(dict(pairs)) < len(pairs):
        raise UsageError("a parameter is given twice")
    return dict(pairs) if pairs else None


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
            help=text.replace("%", "%%"),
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
            warn(message)

    try:
        with Client(arguments.url, progress=sys.stderr.isatty(), on_warning=warn_once) as client:
            yield client
    except UnreachableError as error:
        fail(NO_SERVICE, str(error))
