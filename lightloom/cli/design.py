"""Find geometries for the spectrum in a file, for bands, or for both.

lightloom design target.csv --plot designs.png
lightloom design --min 530:550=0.7 --max 640:700=0.25 --bounds h2=60 --grid 5 --gds best.gds
lightloom design film.csv --transmittance 0 --measured
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from typing import Any, cast

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.cli.text import flag, with_unit
from lightloom.client import Candidate, Client, Proposal
from lightloom.client.answers import Curve
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem

CANDIDATES_IN_A_TABLE = 4


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", help="a solver's or a spectrometer's export, or two columns")
    add("--model", help="by default absorber")
    for limit, side in (("min", "at least"), ("max", "at most")):
        add(
            f"--{limit}",
            dest="bands",
            type=partial(_band, limit),
            action="append",
            metavar="START:END=VALUE",
            help=f"a band of {side} this value; TE:START:END=VALUE names a response",
        )
    add("--bounds", type=_bounds, action="append", metavar="NAME=LOW:HIGH", help="or NAME=VALUE")
    add("--grid", type=values.number, metavar="STEP", help="parameters are multiples of it")
    add("--top-k", type=int, metavar="N", help="the most candidates; by default 4")
    add("--refine", choices=["none", "surrogate", "solver"], help="by default the best it has")
    add(
        "--error",
        type=_error,
        action="append",
        metavar="NAME=SIGMA",
        help="a fabrication error, as w=5 or h1=3%%; ranks the designs by yield",
    )
    add("--measured", action="store_true", help="fit a measurement, with uncertainties")
    add("--curve", help="of several in the file: its name, or its place from 0")
    add("--response", help="of a model with several: the one that the file holds")
    add("--csv", type=values.new_file, metavar="FILE", help="save the designs and their spectra")
    add("--gds", type=values.new_file, metavar="FILE", help="save the best design's mask")
    options.add_shared(parser, plot="the candidates over the target")
    options.add_file_answers(parser)


def run(arguments: Namespace) -> None:
    answers = options.file_answers(arguments)
    if not arguments.file and not arguments.bands and not arguments.set:
        raise UsageError("give a file, or bands such as --min 530:550=0.7")
    if not arguments.file and (unused := answers.keys() - {"axis_unit"}):
        raise UsageError(f"{flag(min(unused))} needs a file")
    request = options.request_fields(
        arguments,
        *("model", "bands", "grid", "top_k", "refine", "curve", "response", *answers),
        bounds=arguments.bounds and dict(arguments.bounds),
        errors=arguments.error and dict(arguments.error),
        rank_by=arguments.error and "yield",
        measurement={} if arguments.measured else None,
    )
    with options.connect(arguments) as client:
        if arguments.file:
            proposal = client.design_from_file(arguments.file, **request)
        else:
            proposal = client.design(**request)
        output.show(arguments, proposal, partial(_show, client))
        if arguments.csv:
            client.save_csv(proposal, arguments.csv)
        if arguments.plot:
            from lightloom.exporting.plots.spectra import draw_proposal

            target = _target(client, arguments, proposal) if arguments.file else None
            draw_proposal(arguments.plot, proposal, target, arguments.response)
        if arguments.gds and not proposal.candidates:
            raise InvalidInputError("There is no candidate to draw a mask of.")
        if arguments.gds:
            client.save_gds(proposal.candidates[0].design, arguments.gds, model=proposal.model)


def _show(client: Client, proposal: Proposal) -> None:
    """Candidates are columns, so that any number of parameters and bands fits a terminal."""
    units = cast(SpectralProblem, client.models.get(proposal.model).problem).units
    columns = [_describe(each, units, proposal.axis_unit) for each in proposal.candidates]
    if not columns:
        print("No candidate obeys the constraints.")
    for start in range(0, len(columns), CANDIDATES_IN_A_TABLE):
        shown = columns[start : start + CANDIDATES_IN_A_TABLE]
        rows = [[name, *(each.get(name) for each in shown)] for name in shown[0]]
        print(end="\n" * bool(start))
        output.print_table(
            ["candidate", *range(start + 1, start + len(shown) + 1)],
            [row for row in rows if any(each is not None for each in row[1:])],
        )


def _describe(candidate: Candidate, units: dict[str, str], axis_unit: str) -> dict[str, object]:
    fit, made = candidate.fit, candidate.fabrication_yield
    facts: dict[str, object] = {}
    for name, value in candidate.design.items():
        sigma = f" ± {fit.uncertainty[name]:.2g}" if fit and name in fit.uncertainty else ""
        facts[with_unit(name, units.get(name))] = f"{value:.5g}{sigma}"
    for band in candidate.bands:
        limits = [
            f"{sign} {x:g}" for sign, x in (("≥", band.min), ("≤", band.max)) if x is not None
        ]
        name = f"{band.response or ''} {', '.join(limits)} at {band.start:g}–{band.end:g}"
        verdict = "pass" if band.met else "FAIL"
        facts[f"{name.strip()} {axis_unit}"] = f"{verdict} {band.margin:+.2g}"
    if fit:  # The errors and the verdict are of the nominal constants, which a fit has shifted.
        return facts | {"noise": f"{fit.noise:.2g}", "reduced χ²": f"{fit.reduced_chi2:.3g}"}
    return facts | {
        "RMS error": None if candidate.mse is None else f"{candidate.mse**0.5:.2g}",
        "largest error": None if candidate.max_error is None else f"{candidate.max_error:.2g}",
        "yield": made and f"{made.share:.0%} ({made.interval[0]:.0%}–{made.interval[1]:.0%})",
        "weight Π": None if candidate.pi is None else f"{candidate.pi:.2g}",
        "checked by": candidate.checked_by,
        "target met": candidate.met,
    }


def _target(client: Client, arguments: Namespace, proposal: Proposal) -> Curve | None:
    """The answer does not repeat the target, so ask for the file in the model's quantity."""
    answers = options.file_answers(arguments)
    if answers.get("quantity", proposal.quantity) != proposal.quantity:
        answers.setdefault("holds", answers["quantity"])
    curves = client.preview(arguments.file, **answers | {"quantity": proposal.quantity}).curves
    chosen = [each for each in curves if arguments.curve in (None, each.name)]
    if len(chosen) != 1 and str(arguments.curve).isdecimal():
        chosen = curves[int(arguments.curve) :]
    if not chosen:
        output.warn("The plot lacks the target, since it is not among the curves of a preview.")
    return chosen[0] if chosen else None


def _band(limit: str, text: str) -> dict[str, Any]:
    span, value = values.named(text, "530:550=0.7")
    parts = span.rsplit(":", 2)
    if len(parts) < 2:
        raise ArgumentTypeError(f"{text!r} is not of the form 530:550=0.7")
    start, end, level = map(values.number, (*parts[-2:], value))
    return {"start": start, "end": end, limit: level, "response": "".join(parts[:-2]) or None}


def _bounds(text: str) -> tuple[str, tuple[float, float]]:
    name, span = values.named(text, "p=320:380 or h2=60")
    low, colon, high = span.partition(":")
    return name, (values.number(low), values.number(high if colon else low))


def _error(text: str) -> tuple[str, dict[str, float]]:
    name, sigma = values.named(text, "w=5 or h1=3%")
    if sigma.endswith("%"):
        return name, {"relative": values.number(sigma[:-1]) / 100}
    return name, {"absolute": values.number(sigma)}
