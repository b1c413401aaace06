"""Compute the spectrum of one design, given in its problem's units.

  lightloom spectrum p=360 w=108 h1=220 h2=90 h3=120 --plot spectrum.png
  lightloom spectrum --problem sensor.yaml p=560 t=120 --resonances --fields 850 --plot-fields a.png

`lightloom problems PROBLEM` and `lightloom models MODEL` list the parameters.
"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.client.encoding import given
from lightloom.periodic.contract.fields import Plane


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_design(parser)
    options.add_source(parser, "absorber")
    add("--engine", choices=["auto", "solver", "surrogate"], help="by default the solver, if any")
    add("--accuracy", type=values.number, help="the largest error that the solver may make")
    add("--axis", type=_axis, metavar="START:STOP[:POINTS]", help="in place of the problem's")
    add("--axis-unit", metavar="UNIT", help="such as nm, um, THz, eV or deg")
    add("--resonances", action="store_true", help="find each one's centre, width and Q")
    add(
        "--fields",
        type=values.number,
        metavar="AT",
        help="find the fields at this point of the axis",
    )
    add("--plane", choices=get_args(Plane), help="of the fields; by default xz")
    add("--plot-fields", type=values.plot_path, metavar="FILE", help="draw the fields")
    options.add_bands(parser)
    options.add_shared(parser, plot="the spectrum")


def run(arguments: Namespace) -> None:
    if (arguments.plane or arguments.plot_fields) and arguments.fields is None:
        raise UsageError("--plane and --plot-fields need --fields")
    where = given({"at": arguments.fields, "plane": arguments.plane})
    request = options.request_fields(
        arguments,
        *("model", "problem", "engine", "accuracy", "axis", "axis_unit", "resonances", "bands"),
        design=options.by_name(arguments.design),
        fields=where or None,
    )
    with options.connect(arguments) as client:
        answer = client.spectrum(**request)
    output.show_answer(arguments, answer)
    if arguments.plot:
        answer.plot(arguments.plot)
    if arguments.plot_fields and answer.fields:
        answer.fields.plot(arguments.plot_fields)


def _axis(text: str) -> dict[str, float]:
    parts = values.numbers(text, "400:700 or 400:700:301", 2, 3)
    return dict(zip(("start", "stop", "points"), parts, strict=False))
