"""What `models` and `datasets` both do: list all, or show, download or delete one."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from typing import Any

from lightloom.cli import options, output, values
from lightloom.client.stored import Datasets, Models


def add_options(parser: ArgumentParser, noun: str, formats: str) -> None:
    add = parser.add_argument
    add("id", nargs="?", metavar=noun)
    add("--download", type=values.new_file, metavar="FILE", help=f"save it as {formats}")
    add("--delete", action="store_true", help="delete it, after any download")
    add("--force", action="store_true", help="even if a model was made from it")
    options.add_shared(parser, has_request=False)


def manage(
    arguments: Namespace,
    shelf: Models | Datasets,
    print_list: Callable[[list[Any]], None],
    facts_of: Callable[[Any], Mapping[str, object]],
) -> None:
    options.check_id_given(arguments, "download", "delete")
    if arguments.id is None:
        output.show(arguments, shelf.list(), print_list)
        return
    item = shelf.get(arguments.id)
    for message in item.warnings:
        output.warn(message)
    if arguments.download:
        shelf.download(item.id, arguments.download)
    if arguments.delete:
        shelf.delete(item.id, force=arguments.force)
        output.note(f"Deleted {item.id}.")
    if arguments.json or not (arguments.download or arguments.delete):
        output.show(arguments, item, lambda _: output.print_facts(facts_of(item)))
