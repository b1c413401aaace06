"""Answers go to stdout, as tables or as JSON. All else goes to stderr."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from tqdm import tqdm

from lightloom.commands.text import cell, printable

UNWRAPPED_WIDTH = 10_000


def print_json(answer: object) -> None:
    print(json.dumps(to_jsonable_python(answer)))


def print_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    _print(table, rows)


def print_facts(facts: Mapping[str, object]) -> None:
    """Print names beside their values, but none whose value is empty."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    _print(table, [each for each in facts.items() if each[1] not in (None, "")])


def note(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)  # It keeps a progress bar whole.


def warn(message: str) -> None:
    note(f"warning: {message}")


def _print(table: Table, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        table.add_row(*(Text(cell(each)) for each in row))  # As Text, nothing is markup.
    console = Console(width=None if sys.stdout.isatty() else UNWRAPPED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        print(line.rstrip())
