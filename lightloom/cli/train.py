"""Train a new model on a dataset from `lightloom upload` or `lightloom generate`.

lightloom train DATASET --seconds 60 --plot losses.png
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options
from lightloom.cli.following import add_job_options, follow, training_fields


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", help="its id, as `lightloom datasets` lists it")
    add_job_options(parser, is_training=True)


def run(arguments: Namespace) -> None:
    with options.connect(arguments) as client:
        follow(client.train(**training_fields(arguments)), arguments)
