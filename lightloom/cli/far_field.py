"""Compute the far field of an array from a grid of its elements' sizes in µm.

  lightloom far-field radii.csv --plot cut.png
  lightloom far-field blocks.csv --block 5 --compare --pattern --db --plot far-field.png

The file's columns run along +x, and its rows along +y.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.cli.text import flag, in_flags
from lightloom.client import Client, Comparison, FarField, RefusedError
from lightloom.client.connection import BUSY_STATUSES

SHOWN_LOBES = 5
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
    add("--model", help="by default spheres-si")
    add("--problem", help="in place of a model, for a problem with a solver")
    add("--engine", choices=["auto", "solver", "surrogate"], help="by default auto")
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
    output.show(arguments, answer, _show)
    if arguments.plot:
        from lightloom.exporting.plots.far_fields import draw_far_fields

        draw_far_fields(arguments.plot, _fields(answer), in_db=arguments.db)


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
        cause = str(refusal).removesuffix(" Use the solver `engine`.")
        output.warn(f"There is nothing to compare with. {in_flags(cause, _SETUP)}")
        return solved


def _fields(answer: Comparison | FarField) -> list[FarField]:
    return [answer.solver, answer.surrogate] if isinstance(answer, Comparison) else [answer]


def _show(answer: Comparison | FarField) -> None:
    first, *_ = fields = _fields(answer)
    padded_um = np.pad(first.amplitude_um, 1, constant_values=-1)
    lobes = np.flatnonzero((padded_um[1:-1] > padded_um[:-2]) & (padded_um[1:-1] >= padded_um[2:]))
    strongest = lobes[np.argsort(-first.amplitude_um[lobes])][:SHOWN_LOBES]
    output.print_table(
        ["strongest lobes, θ (deg)", *(f"|F| by {each.engine} ({each.unit})" for each in fields)],
        ([first.theta_deg[at], *(each.amplitude_um[at] for each in fields)] for at in strongest),
    )
    facts: dict[str, object] = {
        "elements": "{} × {}".format(*first.elements),
        "cut": None if first.phi_deg is None else f"φ = {first.phi_deg:g}°, θ from +z",
    }
    facts |= {f"{name} (µm²)": area for name, area in first.cross_sections_um2 or ()}
    if isinstance(answer, Comparison):
        facts["surrogate's MARE"] = f"{answer.mare:.2%}"
        facts["surrogate's time"] = f"{1000 * answer.surrogate_seconds:.0f} ms"
        facts["solver's time"] = f"{1000 * answer.solver_seconds:.0f} ms"
    print()
    output.print_facts(facts)
