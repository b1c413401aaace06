"""Store your own simulations as a dataset. Send the export as your solver wrote it.

lightloom upload sweep.csv --preview --plot curves.png
lightloom upload sweep.csv --quantity absorbance --axis-unit nm
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from lightloom.cli import options, output
from lightloom.cli.facts import dataset_facts, dropped_facts
from lightloom.cli.text import in_flags, with_unit
from lightloom.client import Client, Preview
from lightloom.importing.contract.files import Answers
from lightloom.problems.datasets import Dataset


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="text or CSV, xlsx, Touchstone, NPZ, MAT or a zip")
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
                from lightloom.exporting.plots.spectra import draw_preview

                draw_preview(arguments.plot, preview)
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
    def titled(name: str) -> str:
        return with_unit(name, preview.units.get(name))

    facts: dict[str, object] = {
        "runs": preview.count,
        "parameters": ", ".join(map(titled, preview.parameters)),
        "fixed": ", ".join(f"{titled(name)} = {x:g}" for name, x in preview.fixed.items()),
        "layout": " × ".join(map(str, preview.layout or ())),
        "columns": ", ".join(preview.columns),
    }
    for curve in preview.curves[:1]:
        span = f"{curve.axis[0]:g} to {curve.axis[-1]:g} {curve.axis_unit or '(unit unknown)'}"
        facts["axis"] = f"{len(curve.axis)} points, {span}"
        facts["quantity"] = curve.quantity
    facts |= dropped_facts(preview.dropped)
    for number, question in enumerate(preview.questions, start=1):
        facts[f"question {number}"] = in_flags(question, Answers.model_fields)
    output.print_facts(facts)
