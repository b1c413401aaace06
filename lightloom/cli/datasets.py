"""List the datasets, or show, download or delete one.

lightloom datasets
lightloom datasets DATASET --download rows.csv
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from lightloom.cli import options, output, stored
from lightloom.cli.facts import dataset_facts
from lightloom.problems.datasets import Dataset


def add_arguments(parser: ArgumentParser) -> None:
    stored.add_options(parser, "DATASET", ".npz or .csv")


def run(arguments: Namespace) -> None:
    with options.connect(arguments) as client:
        stored.manage(arguments, client.datasets, _list, partial(dataset_facts, client))


def _list(datasets: list[Dataset]) -> None:
    output.print_table(
        ["dataset", "name", "problem", "samples"],
        ([each.id, each.name or each.origin, each.problem, each.samples] for each in datasets),
    )
