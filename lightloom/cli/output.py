"""Answers go to stdout, as tables or as JSON. All else goes to stderr."""

import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from pydantic_core import to_json
from tqdm import tqdm

from lightloom.client.shown import Shown
from lightloom.exporting.summaries import Summary, Table, known
from lightloom.exporting.text import cell, printable

Answer = TypeVar("Answer")

GAP = "  "


def show(arguments: Namespace, answer: Answer, as_text: Callable[[Answer], object]) -> None:
    """Print the answer as JSON if that was asked for, and else as text."""
    if arguments.json:
        print(to_json(answer, ensure_ascii=True).decode())
    else:
        as_text(answer)


def show_answer(arguments: Namespace, answer: Shown) -> None:
    show(arguments, answer, lambda _: print_summary(answer.summary()))


def print_summary(summary: Summary) -> None:
    for place, part in enumerate(summary):
        print(end="\n" * bool(place))
        if isinstance(part, Table):
            print_table(*part)
        else:
            print_facts(part)


def print_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    head, *body = ([cell(each) for each in row] for row in (headings, *rows))
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    lines = (head, ["-" * width for width in widths], *body)
    print("\n".join(GAP.join(map(str.ljust, line, widths)).rstrip() for line in lines))


def print_facts(facts: Mapping[str, object]) -> None:
    """Print names beside their values, but none whose value is empty. A terminal's lines wrap."""
    shown = {cell(name): cell(value) for name, value in known(facts).items()}
    indent = max(map(len, shown), default=0) + len(GAP)
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else sys.maxsize
    for name, text in shown.items():
        lines = textwrap.wrap(text, max(room, 20), break_on_hyphens=False)
        print(name.ljust(indent) + ("\n" + " " * indent).join(lines))


def note(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)  # It keeps a progress bar whole.


def warn(message: str) -> None:
    note(f"warning: {message}")
