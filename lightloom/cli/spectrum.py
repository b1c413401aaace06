"""Compute the spectrum of one geometry, given in its problem's units.

  lightloom spectrum p=360 w=108 h1=220 h2=90 h3=120 --plot spectrum.png

`lightloom models MODEL` lists a model's parameters.
"""

from argparse import ArgumentParser, Namespace

import numpy as np

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.cli.text import axis_title, by_name
from lightloom.client import Spectrum

SHOWN_POINTS = 21


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("design", type=_parameter, nargs="+", metavar="NAME=VALUE", help="each parameter")
    add("--model", help="by default absorber")
    add("--problem", help="in place of a model, for a problem with a solver")
    add("--engine", choices=["auto", "solver", "surrogate"], help="by default the solver, if any")
    add("--accuracy", type=values.number, help="the largest error that the solver may make")
    add("--axis-unit", metavar="UNIT", help="such as nm, um, THz or eV")
    options.add_shared(parser, plot="the spectrum")


def run(arguments: Namespace) -> None:
    if len(design := dict(arguments.design)) < len(arguments.design):
        raise UsageError("a parameter is given twice")
    names = ("model", "problem", "engine", "accuracy", "axis_unit")
    with options.connect(arguments) as client:
        answer = client.spectrum(**options.request_fields(arguments, *names, design=design))
    output.show(arguments, answer, _show)
    if arguments.plot:
        from lightloom.exporting.plots.spectra import draw_spectrum

        draw_spectrum(arguments.plot, answer, design)


def _show(answer: Spectrum) -> None:
    curves = by_name(answer.spectrum, answer.quantity)
    sigmas = by_name(answer.uncertainty, answer.quantity)

    def row(at: int) -> list[object]:
        cells = [
            f"{curve[at]:.4g}" + (f" ± {sigmas[name][at]:.2g}" if sigmas else "")
            for name, curve in curves.items()
        ]
        return [answer.axis[at], *cells]

    count = len(answer.axis)
    shown = np.linspace(0, count - 1, min(count, SHOWN_POINTS)).round().astype(int)
    output.print_table([axis_title(answer.axis_unit), *curves], map(row, shown))
    peaks = {
        f"highest {name}": f"{curve.max():.4g} at {answer.axis[curve.argmax()]:.5g} "
        f"{answer.axis_unit}"
        for name, curve in curves.items()
    }
    thinned = f"{len(shown)} of {count} points; --json has all" if len(shown) < count else None
    print()
    output.print_facts(
        peaks | {"engine": answer.engine, "polarization": answer.polarization, "shown": thinned}
    )


def _parameter(text: str) -> tuple[str, float]:
    name, value = values.named(text, "w=108")
    return name, values.number(value)
