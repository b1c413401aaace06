"""The figures of the studies, numbered as in the papers. They are drawn when asked for."""

from collections.abc import Callable
from typing import Any

from lightloom.exporting.figures.components import component_drawings
from lightloom.exporting.figures.styles import DRAWING, Drawings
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


def figure_links(job_id: str, kind: str, result: Value) -> dict[str, str]:
    return {name: f"/v1/jobs/{job_id}/figures/{name}.png" for name in _KINDS[kind][1](result)}


def draw_figure(kind: str, result: Json, name: str) -> bytes:
    """Return one of the figures as PNG."""
    from lightloom.exporting.figures.canvas import new_figure

    value, drawings = _KINDS[kind]
    with DRAWING, new_figure(6.4, 4.8) as figure:
        drawings(value(**result))[name](figure)
        return figure.as_png()
