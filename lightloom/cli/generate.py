"""Simulate a dataset of a problem that has a solver.

lightloom generate spheres-si-30deg 200 --seed 1
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options, values
from lightloom.cli.following import add_job_options, follow


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "problem", type=values.problem, help="an id such as absorber, or a JSON or YAML file"
    )
    parser.add_argument("samples", type=values.whole(1), help="how many designs to simulate")
    parser.add_argument("--accuracy", type=values.number, help="the largest error in a power")
    parser.add_argument("--mesh-level", type=values.whole(0), metavar="N", help="in its place")
    add_job_options(parser, is_training=False)


def run(arguments: Namespace) -> None:
    names = ("problem", "samples", "seed", "accuracy", "mesh_level")
    request = options.request_fields(arguments, *names)
    with options.connect(arguments) as client:
        follow(client.generate(**request), arguments)
