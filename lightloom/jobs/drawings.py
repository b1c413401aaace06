"""The figures and the mask that a job's result links to. They are drawn when asked for."""

from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, plan_alone
from lightloom.exporting.contract import LayoutRequest
from lightloom.exporting.figures.studies import draw_figure
from lightloom.exporting.masks import plan_layout
from lightloom.jobs.contract.status import Job
from lightloom.problems.errors import NotFoundError

FIGURE_SECONDS = 0.5


def plan_figure(name: str, _: Catalog, job: Job) -> Plan[bytes]:
    result = job.result or {}
    if not job.kind.endswith("-study") or name not in result.get("figures", {}):
        raise NotFoundError(
            "The job has no such figure. A study's result links to its own.", "name"
        )
    return plan_alone(lambda _: draw_figure(job.kind, result, name), FIGURE_SECONDS)


def plan_mask(catalog: Catalog, job: Job) -> Plan[bytes]:
    if job.kind != "array-design" or not (result := job.result):
        raise NotFoundError("It has no layout. An `array-design` result links to its own.", "job")
    request = LayoutRequest(geometry=result["geometry"], **result["mask_request"])
    return plan_layout(catalog, request)
