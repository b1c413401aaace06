"""The `array-design` job."""

from collections.abc import Sequence

import torch

from lightloom.arrays.beams import TargetCut
from lightloom.arrays.contract.designs import ArrayDesign, ArrayDesignJob
from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.design import LayoutSearch
from lightloom.arrays.dipoles.validity import finest_step_deg
from lightloom.arrays.far_fields import IN_JOB, plan_solver
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import on_one_core
from lightloom.compute.plans import carry_out
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.problems.array_setup import SetupChanges
from lightloom.problems.errors import without_index

FINEST_PATTERN_DEG = 1  # A larger pattern would make each look at the job slow.


def plan(catalog: Catalog, request: ArrayDesignJob) -> list[list[Json]]:
    _, problem = catalog.array_source(request.model, request.problem)
    needed_bytes = LayoutSearch(problem, request, "cpu").memory_bytes
    catalog.store.workers.check_memory(needed_bytes, "Use a smaller array.", "elements")
    return []


@on_one_core()
@without_index()
def run(context: Context, request: ArrayDesignJob, _: Sequence[Json]) -> Outcome:
    catalog, progress = context.catalog, context.monitor.progress
    effort = IN_JOB.effort
    problem = catalog.array_source(request.model, request.problem)[1]
    search = LayoutSearch(problem, request, catalog.device)
    goal, uniform = search.goal(), search.uniform_sizes()
    uniform_um = search.amplitude_um(uniform, effort)
    plain = int(goal.loss(uniform_um).argmin())
    # The best uniform array competes too, since nothing beats it at the specular beam.
    layouts = torch.cat([search.optimise(goal, effort, progress), uniform[plain, None]])
    amplitude_um = search.amplitude_um(layouts, effort)
    losses = goal.loss(amplitude_um)
    best = int(losses.argmin())

    source = request.model_dump(mode="json", include={"model", "problem", "block"})
    geometry = layouts[best].squeeze(0).tolist()
    overrides = request.model_dump(include=set(SetupChanges.model_fields))
    check = FarFieldRequest(
        **overrides | {"multipole_order": search.setup.multipole_order},
        geometry=geometry,
        block=request.block,
        resolve_beams=request.target is None,  # A target is compared angle by angle.
        pattern=finest_step_deg(search.setup, max(search.elements)) >= FINEST_PATTERN_DEG,
        cross_sections=True,
    )
    (far_field,) = carry_out([plan_solver(problem, check, catalog.device, IN_JOB)])
    design = ArrayDesign(
        geometry=geometry,
        block=request.block,
        far_field=far_field,
        directions=search.describe(amplitude_um[best], uniform_um[plain]),
        target_error=float(goal.error(amplitude_um[best])) if isinstance(goal, TargetCut) else None,
        gain=float(goal.merit(amplitude_um[best]) / goal.merit(uniform_um[plain])),
        uniform_size=uniform[plain].amax((1, 2)).tolist(),
        start_losses=losses[:-1].tolist(),
        gds=f"/v1/jobs/{context.job_id}/layout.gds",
        mask_request=source | {"pitch_um": request.pitch_um},
        warnings=far_field.warnings,
    )
    return Outcome(design.model_dump(mode="json"))
