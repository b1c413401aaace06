"""What all the plots share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from lightloom.cli.text import printable
from lightloom.exporting.figures.canvas import COLOURS

LINE_STYLES = ("-", "--", "-.", ":")


@contextmanager
def saved_figure(
    path: Path, width_inches: float = 8, height_inches: float = 4.5
) -> Iterator[Figure]:
    with mpl.rc_context():
        mpl.rc("axes.spines", top=False, right=False)
        mpl.rc("axes", prop_cycle=cycler(color=list(COLOURS)), titlesize="medium")
        mpl.rc("legend", frameon=False, fontsize="small")
        mpl.rc("text", usetex=False, parse_math=True)
        figure = Figure((width_inches, height_inches), dpi=130, layout="constrained")
        yield figure
        figure.savefig(path)


def literal(text: str) -> str:
    """Matplotlib takes $…$ for math, and hides a label that starts with an underscore."""
    return " " * text.startswith("_") + printable(text).replace("$", r"\$")
