"""The pictures of jobs' results, numbered as in the papers. They are drawn when asked for."""

import io
import threading
from collections.abc import Callable
from typing import Any

from lightloom.exporting.figures.canvas import Drawings
from lightloom.exporting.figures.components import component_drawings
from lightloom.exporting.figures.transfer import similarity_drawings, transfer_drawings
from lightloom.jobs.contract.status import Json
from lightloom.problems.values import Value
from lightloom.studies.contract.components import ComponentStudy
from lightloom.studies.contract.similarity import SimilarityStudy
from lightloom.studies.contract.transfer import TransferStudy

_KINDS: dict[str, tuple[type[Value], Callable[[Any], Drawings]]] = {
    "component-study": (ComponentStudy, component_drawings),
    "transfer-study": (TransferStudy, transfer_drawings),
    "similarity-study": (SimilarityStudy, similarity_drawings),
}
_DRAWING = threading.Lock()  # Matplotlib is not safe on several threads.


def figure_links(job_id: str, kind: str, result: Value) -> dict[str, str]:
    return {name: f"/v1/jobs/{job_id}/figures/{name}.png" for name in _KINDS[kind][1](result)}


def draw_figure(kind: str, result: Json, name: str) -> bytes:
    """Return one of the figures as PNG."""
    from matplotlib.figure import Figure  # It takes half a second, and few requests need it.

    value, drawings = _KINDS[kind]
    with _DRAWING:
        figure, picture = Figure(layout="constrained", dpi=110), io.BytesIO()
        drawings(value(**result))[name](figure)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(picture, format="png")
    return picture.getvalue()
