"""Design or geometry to mask layout."""

import numpy as np

from lightloom.arrays.contract.far_fields import check_elements
from lightloom.arrays.dipoles.validity import check_layout, element_reach_um
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, plan_alone
from lightloom.exporting.contract import MAX_SIZE_UM, LayoutRequest
from lightloom.exporting.gds import array_gds
from lightloom.exporting.periodic_gds import periodic_gds
from lightloom.periodic.geometry import resolver
from lightloom.periodic.solver import solver_for
from lightloom.problems.elements import Library
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.expressions import evaluate
from lightloom.problems.materials import ConstantMaterial, Medium, VariableMaterial
from lightloom.problems.values import Floats

DEFAULT_SIZE_UM = 100.0
SECONDS_PER_BLOCK, PERIODIC_SECONDS = 1e-4, 5e-3


def plan_layout(catalog: Catalog, request: LayoutRequest) -> Plan[bytes]:
    """Plan a GDSII file."""
    if request.geometry is None:
        return plan_alone(lambda _: _periodic(catalog, request), PERIODIC_SECONDS)
    sizes = np.array(request.geometry, dtype=np.float64, ndmin=3)
    return plan_alone(lambda _: _array(catalog, request, sizes), SECONDS_PER_BLOCK * sizes.size)


def _periodic(catalog: Catalog, request: LayoutRequest) -> bytes:
    _, problem = catalog.spectral_source(request.model, request.problem)
    source = "model" if request.problem is None else "problem"
    if (setup := problem.simulator) is None:
        raise InvalidInputError(
            f"{problem.id} has no geometry to draw. Choose a grating or a cell.", source
        )
    if not setup.shapes:
        raise InvalidInputError(
            "Films have no pattern, so they need no mask. Their thicknesses are in the design.",
            source,
        )
    with located(source):
        solver = solver_for(problem)
    with located("design"):
        design = problem.ordered(request.design or {})
        solver.check(np.array(design))
    values = dict(zip(problem.names, design, strict=True))

    def name(medium: Medium) -> str:
        if isinstance(medium, ConstantMaterial | VariableMaterial):
            return f"n = {evaluate(medium.n, values):g}, k = {evaluate(medium.k, values):g}"
        return str(medium)

    return periodic_gds(
        resolver(setup)(values),
        [name(medium) for medium in setup.media],
        request.size_um or DEFAULT_SIZE_UM,
        positive=request.tone == "positive",
        notes=[f"substrate, {name(setup.substrate)}"],
    )


def _array(catalog: Catalog, request: LayoutRequest, sizes: Floats) -> bytes:
    _, problem = catalog.array_source(request.model, request.problem)
    if problem.simulator is None:
        raise InvalidInputError(f"{problem.id} has no elements to draw.", "model")
    check_elements(problem, sizes, request.block)
    pitch_um, positive = request.pitch_um or problem.simulator.pitch_um, request.tone == "positive"
    setup = problem.simulator.changed(pitch_um=pitch_um, substrate=None)
    check_layout(setup, sizes, request.block)
    reach_um = element_reach_um(setup, sizes).max()
    if max(sizes.shape[1:]) * request.block * pitch_um + 2 * reach_um > MAX_SIZE_UM:
        raise InvalidInputError(
            f"A layout can span {MAX_SIZE_UM} µm. Draw it in parts.", "geometry"
        )
    notes = [f"Drawn: the {'elements' if positive else 'space around the elements'}."]
    if isinstance(setup.elements, Library) and setup.elements.size_means is None:
        notes = ["The library has no outline: replace the mark in each SIZE cell by your element."]
        if not positive:
            raise InvalidInputError("The library has no `size_means`. Use `positive`.", "tone")
    if not positive and reach_um > pitch_um / 2:
        raise InvalidInputError("An element reaches past its own cell. Use `positive`.", "tone")
    return array_gds(setup.elements, sizes, request.block, pitch_um, positive=positive, notes=notes)
