"""The figure that all the others are drawn on."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from lightloom.exporting.figures.styles import COLOURS
from lightloom.exporting.text import printable


class Canvas(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot is in use there."""

    def as_png(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()

    _repr_png_ = as_png


@contextmanager
def new_figure(width_inches: float = 8, height_inches: float = 4.5) -> Iterator[Canvas]:
    """Whatever is drawn within the block has the project's style."""
    with mpl.rc_context():
        mpl.rc("axes.spines", top=False, right=False)
        mpl.rc("axes", prop_cycle=cycler(color=list(COLOURS)), titlesize="medium")
        mpl.rc("legend", frameon=False, fontsize="small")
        mpl.rc("text", usetex=False, parse_math=True)
        yield Canvas((width_inches, height_inches), dpi=110, layout="constrained")


def literal(text: str) -> str:
    """Matplotlib takes $…$ for math, and hides a label that starts with an underscore."""
    return " " * text.startswith("_") + printable(text).replace("$", r"\$")
