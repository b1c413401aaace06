"""Lay out a metalens from a cell or from your own table of elements, and focus it.

lightloom metalens --problem pillar.yaml --wavelength-nm 532 --diameter-um 100 --focal-um 100
lightloom metalens --dataset DATASET --pitch-nm 250 --wavelength-nm 532 --diameter-um 50 \\
    --deflect-deg 20 --gds deflector.gds
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError, flag
from lightloom.cli.following import add_no_wait, follow

_NUMBERS = {
    "focal_um": "the distance to the focal plane",
    "deflect_deg": "in its place: a deflector's beam, from the axis",
    "pitch_nm": "of a dataset's elements",
    "min_size_nm": "the narrowest shape or hole",
    "min_gap_nm": "between neighbouring elements",
    "grid": "sizes are multiples of it",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--problem", type=values.problem, metavar="ID|FILE", help="a cell with sizes as parameters")
    add("--dataset", help="in its place: an uploaded table of size, transmittance and phase")
    add(
        "--wavelength-nm",
        type=values.positive,
        action="append",
        required=True,
        metavar="X",
        help="in vacuum; repeat it for several",
    )
    add("--diameter-um", type=values.positive, required=True, metavar="X", help="of the aperture")
    for name, text in _NUMBERS.items():
        add(flag(name), type=values.number, metavar="X", help=text)
    add("--charge", type=int, metavar="N", help="of a vortex")
    add("--no-check", dest="check", action="store_const", const=False, help="skip the supercells")
    add("--gds", type=values.new_file, metavar="FILE", help="save the mask")
    add("--csv", type=values.new_file, metavar="FILE", help="save each element's place and sizes")
    add("--plot", dest="figure", type=values.plot_path, metavar="FILE", help="draw the focus")
    add_no_wait(parser)
    options.add_shared(parser)


def run(arguments: Namespace) -> None:
    files = {name: path for name in ("gds", "csv") if (path := getattr(arguments, name))}
    if arguments.no_wait and (files or arguments.figure):
        raise UsageError("saving a file needs the job's end; remove --no-wait")
    names = ("problem", "dataset", "wavelength_nm", "diameter_um", "charge", "check", *_NUMBERS)
    with options.connect(arguments) as client:
        follow(job := client.metalens(**options.request_fields(arguments, *names)), arguments)
        for name, path in files.items():
            client.download((job.status.result or {})[name], path)
            output.note(f"Saved {path}.")
        if arguments.figure:
            job.wait().plot(arguments.figure)
