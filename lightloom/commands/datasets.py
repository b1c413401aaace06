"""List the datasets, or show, download or delete one.

lightloom datasets
lightloom datasets DATASET --download rows.csv
"""

from argparse import ArgumentParser, Namespace

from lightloom.client import Client
from lightloom.commands import options, output
from lightloom.commands.problem_facts import problem_facts
from lightloom.domain.datasets import Dataset
from lightloom.domain.sweeps import Dropped


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("id", nargs="?", metavar="DATASET")
    add("--download", type=options.new_file, metavar="FILE", help="save it as .npz or .csv")
    add("--delete", action="store_true", help="delete it, after any download")
    add("--force", action="store_true", help="even if a model was trained on it")
    options.add_shared(parser, has_request=False)


def run(arguments: Namespace) -> None:
    options.check_id_given(arguments, "download", "delete")
    with options.connect(arguments) as client:
        if arguments.id is None:
            (output.print_json if arguments.json else _list)(client.datasets.list())
            return
        dataset = client.datasets.get(arguments.id)
        if arguments.download:
            client.datasets.download(dataset.id, arguments.download)
        if arguments.delete:
            client.datasets.delete(dataset.id, force=arguments.force)
            output.note(f"Deleted {dataset.id}.")
        for message in dataset.warnings:
            output.warn(message)
        if arguments.json:
            output.print_json(dataset)
        elif not arguments.download and not arguments.delete:
            show_dataset(client, dataset)


def show_dataset(client: Client, dataset: Dataset) -> None:
    facts: dict[str, object] = {"dataset": dataset.id, "name": dataset.name}
    facts |= {"samples": dataset.samples, "extends": dataset.extends}
    facts |= dropped_facts(dataset.dropped)
    output.print_facts(facts | problem_facts(client.problems.get(dataset.problem)))


def dropped_facts(dropped: list[Dropped]) -> dict[str, str]:
    return {
        f"dropped ({number})": f"{each.reason} {each.count} in all; counted from 0: "
        + ", ".join(map(str, each.runs))
        for number, each in enumerate(dropped, start=1)
    }


def _list(datasets: list[Dataset]) -> None:
    output.print_table(
        ["dataset", "name", "problem", "samples"],
        ([each.id, each.name or each.origin, each.problem, each.samples] for each in datasets),
    )
