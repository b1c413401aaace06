"""What figures share. It needs no matplotlib, since a study lists its figures undrawn."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Distinct to colour-blind eyes.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
LINE_STYLES = ("-", "--", "-.", ":")
DRAWING = threading.Lock()  # Matplotlib is not safe on several threads.

Drawings = dict[str, Callable[["Figure"], None]]
