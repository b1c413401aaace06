"""Find designs for the spectrum in a file, for bands, or for resonances.

lightloom design target.csv --plot designs.png
lightloom design --min 530:550=0.7 --max 640:700=0.25 --bounds h2=60 --grid 5 --gds best.gds
lightloom design --problem coating.yaml --max 450:650=0.005
lightloom design film.csv --transmittance 0 --measured
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError, flag
from lightloom.problems.errors import InvalidInputError

_FIELDS = ("problem", "model", "bands", "resonances", "grid", "start", "seconds", "tolerance")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="*", help="a solver's or a spectrometer's export, or two columns")
    options.add_source(parser, "absorber")
    add(
        "--resonance",
        dest="resonances",
        type=_resonance,
        action="append",
        metavar="CENTRE[:LEAST:MOST]",
        help="a resonance there, and the limits of its width",
    )
    add("--bounds", type=_bounds, action="append", metavar="NAME=LOW:HIGH", help="or NAME=VALUE")
    add("--grid", type=values.number, metavar="STEP", help="parameters are multiples of it")
    add("--start", type=_start, action="append", metavar="NAME=VALUE,…", help="a design to try too")
    add("--seconds", type=values.positive, help="the most time to spend")
    add("--tolerance", type=values.positive, help="the RMS error of a curve that counts as met")
    add("--top-k", type=int, metavar="N", help="the most candidates; by default 4")
    add("--refine", choices=["none", "surrogate", "solver"], help="by default the best it has")
    options.add_errors(parser, "ranks the designs by yield")
    add("--measured", action="store_true", help="fit a measurement, with uncertainties")
    add("--curve", help="of several in the file: its name, or its place from 0")
    add("--response", help="of a problem with several: the one that the file holds")
    add("--csv", type=values.new_file, metavar="FILE", help="save the designs and their spectra")
    add("--gds", type=values.new_file, metavar="FILE", help="save the best design's mask")
    options.add_bands(parser)
    options.add_shared(parser, plot="the candidates over the target")
    options.add_file_answers(parser)


def run(arguments: Namespace) -> None:
    answers = options.file_answers(arguments)
    if not (arguments.file or arguments.bands or arguments.resonances or arguments.set):
        raise UsageError("give a file, or bands such as --min 530:550=0.7")
    if not arguments.file and (unused := answers.keys() - {"axis_unit"}):
        raise UsageError(f"{flag(min(unused))} needs a file")
    request = options.request_fields(
        arguments,
        *(*_FIELDS, "top_k", "refine", "curve", "response", *answers),
        bounds=options.by_name(arguments.bounds),
        errors=options.by_name(arguments.errors),
        rank_by=arguments.errors and "yield",
        measurement={} if arguments.measured else None,
    )
    with options.connect(arguments) as client:
        if arguments.file:
            proposal = client.design_from_file(arguments.file, **request)
        else:
            proposal = client.design(**request)
        output.show_answer(arguments, proposal)
        if arguments.csv:
            client.save_csv(proposal, arguments.csv)
        if arguments.plot:
            proposal.plot(arguments.plot)
        if arguments.gds and not proposal.candidates:
            raise InvalidInputError("There is no candidate to draw a mask of.")
        if arguments.gds:
            client.save_gds(proposal.candidates[0].design, arguments.gds, **proposal.source)


def _resonance(text: str) -> dict[str, Any]:
    centre, *width = values.numbers(text, "850 or 850:0.5:1.5", 1, 3)
    return {"centre": centre, "width": width or None}


def _bounds(text: str) -> tuple[str, tuple[float, float]]:
    name, span = values.named(text, "p=320:380 or h2=60")
    ends = values.numbers(span, "320:380 or 60", 1, 2)
    return name, (ends[0], ends[-1])


def _start(text: str) -> dict[str, float]:
    return dict(map(values.parameter, text.split(",")))
