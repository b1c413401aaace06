"""Adapt a model to a dataset, and compare it with training from scratch.

lightloom finetune spheres-si DATASET --seconds 60 --plot losses.png
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options
from lightloom.cli.following import add_job_options, follow, training_fields


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="the model to start from; it stays as it is")
    parser.add_argument("dataset", help="its id, as `lightloom datasets` lists it")
    parser.add_argument("--no-scratch", action="store_true", help="skip the comparison")
    add_job_options(parser, is_training=True)


def run(arguments: Namespace) -> None:
    fields = {"model": arguments.model, "compare_scratch": not arguments.no_scratch}
    with options.connect(arguments) as client:
        follow(client.finetune(**training_fields(arguments, **fields)), arguments)
