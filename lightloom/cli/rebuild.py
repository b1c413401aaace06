"""Simulate the data of a shipped model, and train it from nothing."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lightloom.cli.local import local_settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="such as absorber or spheres-si")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write it to")


def run(arguments: Namespace) -> None:
    from lightloom.compute.devices import choose_device
    from lightloom.learning.shipped import rebuild

    def report(share: float) -> None:
        print(f"\r{share:.1%}", end="", file=sys.stderr)

    card = rebuild(arguments.model, arguments.out, choose_device(local_settings().device), report)
    print(f"\n{card.id}: {card.scores}")
