"""The figures and the mask that a job's result links to. They are drawn when asked for."""

from lightloom.domain.errors import NotFoundError
from lightloom.domain.jobs import Job
from lightloom.domain.layouts import LayoutRequest
from lightloom.formats.figures import draw_figure
from lightloom.workflows.batches import Plan, plan_alone
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.layouts import plan_layout

FIGURE_SECONDS = 0.5


def plan_figure(name: str, _: Catalog, job: Job) -> Plan[bytes]:
    if name not in (result := job.result or {}).get("figures", {}):
        raise NotFoundError(
            "The job has no such figure. A study's result links to its own.", "name"
        )
    return plan_alone(lambda _: draw_figure(job.kind, result, name), FIGURE_SECONDS)


def plan_mask(catalog: Catalog, job: Job) -> Plan[bytes]:
    if "gds" not in (result := job.result or {}):
        raise NotFoundError("It has no layout. An `array-design` result links to its own.", "job")
    request = LayoutRequest(geometry=result["geometry"], **result["mask_request"])
    return plan_layout(catalog, request)
