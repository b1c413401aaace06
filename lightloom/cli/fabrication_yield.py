"""Estimate the share of devices that meet some bands, given the errors of fabrication.

lightloom yield p=360 w=108 h1=220 h2=90 h3=120 --min 530:550=0.7 --error w=5 --error h1=3%
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_design(parser)
    options.add_source(parser, "absorber")
    options.add_errors(parser, "repeat it for several")
    add("--draws", type=values.whole(1), help="the devices to draw; by default 10,000")
    add("--seed", type=values.whole(0))
    add("--axis-unit", metavar="UNIT", help="of the bands; by default the problem's")
    options.add_bands(parser)
    options.add_shared(parser, plot="the spread of the spectra over the bands")


def run(arguments: Namespace) -> None:
    request = options.request_fields(
        arguments,
        *("model", "problem", "bands", "draws", "seed", "axis_unit"),
        design=options.by_name(arguments.design) or {},
        errors=options.by_name(arguments.errors),
    )
    if not {"bands", "errors"} <= request.keys():
        raise UsageError("give bands such as --min 530:550=0.7, and errors such as --error w=5")
    with options.connect(arguments) as client:
        answer = client.fabrication_yield(**request)
    output.show_answer(arguments, answer)
    if arguments.plot:
        answer.plot(arguments.plot)
