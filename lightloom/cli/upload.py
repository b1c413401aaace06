"""Store your own simulations as a dataset. Send the export as your solver wrote it.

lightloom upload sweep.csv --preview --plot curves.png
lightloom upload sweep.csv --quantity absorbance --axis-unit nm
lightloom upload runs/*.txt --encoding cp1251
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from lightloom.cli import options, output
from lightloom.cli.facts import dataset_facts
from lightloom.cli.failures import flag
from lightloom.client import Client, Preview
from lightloom.exporting.summaries import preview_facts
from lightloom.problems.datasets import Dataset


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="+", help="text or CSV, xlsx, Touchstone, NPZ, MAT or a zip")
    add("--preview", action="store_true", help="only show how it is read, and any questions")
    add("--name", help="by default the file's")
    add("--problem", help="the problem that these are samples of; by default a new one")
    add("--extends", metavar="DATASET", help="a dataset whose rows the new one also gets")
    options.add_shared(parser, plot="the first curves")
    options.add_file_answers(parser)


def run(arguments: Namespace) -> None:
    answers = options.file_answers(arguments)
    with options.connect(arguments) as client:
        if arguments.preview or arguments.plot:
            preview = client.preview(arguments.file, **answers)
            if arguments.plot:
                preview.plot(arguments.plot)
            if arguments.preview:
                output.show(arguments, preview, _show)
                return
        form = options.request_fields(arguments, "name", "problem", "extends", *answers)
        dataset = client.upload(arguments.file, **form)
        output.show(arguments, dataset, partial(_show_stored, client))


def _show_stored(client: Client, dataset: Dataset) -> None:
    output.print_facts(dataset_facts(client, dataset))
    output.note(f"Next: lightloom train {dataset.id}")


def _show(preview: Preview) -> None:
    questions = {
        f"question {number}": f"{flag(each.field)}: {each.text}"
        for number, each in enumerate(preview.prompts, start=1)
    }
    output.print_facts(preview_facts(preview) | questions)
