"""Compute the far field of an array from a grid of its elements' sizes in µm.

  lightloom far-field radii.csv --plot cut.png
  lightloom far-field blocks.csv --block 5 --compare --pattern --db --plot far-field.png

The file's columns run along +x, and its rows along +y.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError, flag
from lightloom.client import Client, Comparison, FarField, RefusedError
from lightloom.client.connection import BUSY_STATUSES

_SETUP = {
    "angle_deg": "of incidence",
    "phi_deg": "the azimuth of the cut",
    "pitch_um": "the distance between elements",
    "wavelength_um": "in vacuum",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="text or CSV, xlsx, NPY, NPZ or MAT")
    add("--block", type=int, metavar="N", help="each entry is N × N equal elements")
    options.add_source(parser, "spheres-si")
    add("--engine", choices=["auto", "solver", "surrogate"], help="by default the solver, if any")
    add("--compare", action="store_true", help="set the surrogate beside the solver")
    add("--pattern", action="store_true", help="also solve for all directions")
    add("--db", action="store_true", help="plot in dB")
    setup = parser.add_argument_group("in place of the problem's set-up")
    setup.add_argument("--polarization", metavar="TE|TM", help="TE has E along y")
    for name, text in _SETUP.items():
        setup.add_argument(flag(name), type=values.number, metavar="X", help=text)
    options.add_shared(parser, plot="the cut, and any pattern")


def run(arguments: Namespace) -> None:
    names = ("block", "model", "problem", "engine", "pattern", "polarization", *_SETUP)
    request = options.request_fields(arguments, *names)
    if arguments.compare and "engine" in request:
        raise UsageError("--compare uses both engines; remove --engine")
    with options.connect(arguments) as client:
        request = {"geometry": client.read_geometry(arguments.file), **request}
        answer = _compare(client, request) if arguments.compare else _alone(client, request)
    output.show_answer(arguments, answer)
    if arguments.plot:
        answer.plot(arguments.plot, db=arguments.db)


def _alone(client: Client, request: dict[str, Any]) -> FarField:
    """With no other engine's angles to keep to, the cut can be as fine as its beams need."""
    request = {"resolve_beams": True, **request}
    return client.far_field(**request)


def _compare(client: Client, request: dict[str, Any]) -> Comparison | FarField:
    try:
        return client.compare_engines(**request)
    except RefusedError as refusal:
        if refusal.status_code in BUSY_STATUSES:
            raise
        solved = _alone(client, request | {"engine": "solver"})  # It refuses bad input in turn.
        output.warn(f"There is nothing to compare with. {refusal.message}")
        return solved
