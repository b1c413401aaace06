"""Design or geometry to mask layout."""

import numpy as np

from lightloom.arrays.contract.far_fields import check_elements
from lightloom.arrays.dipoles.validity import check_layout, element_reach_um
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, plan_alone
from lightloom.exporting.contract import MAX_SIZE_UM, LayoutRequest
from lightloom.exporting.gds import MAX_REPEATS, array_gds, grating_gds
from lightloom.periodic.simulators import simulator_for
from lightloom.problems.elements import Library
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Floats

DEFAULT_SIZE_UM = 100.0
SECONDS_PER_BLOCK = 1e-4


def plan_layout(catalog: Catalog, request: LayoutRequest) -> Plan[bytes]:
    """Plan a GDSII file."""
    if (design := request.design) is not None:
        return plan_alone(lambda _: _grating(catalog, request, design), SECONDS_PER_BLOCK)
    sizes = np.array(request.geometry, dtype=np.float64, ndmin=3)
    return plan_alone(lambda _: _array(catalog, request, sizes), SECONDS_PER_BLOCK * sizes.size)


def _grating(catalog: Catalog, request: LayoutRequest, design: dict[str, float]) -> bytes:
    _, problem = catalog.spectral_source(request.model, request.problem)
    if problem.simulator is None:
        raise InvalidInputError(f"{problem.id} has no geometry to draw. Choose a grating.", "model")
    with located("design"):
        lengths = simulator_for(problem).dimensions(problem.ordered(design))
    period_um, size_um = lengths.period_nm / 1000, request.size_um or DEFAULT_SIZE_UM
    if not 1 <= size_um / period_um <= MAX_REPEATS:
        raise InvalidInputError(
            f"Give from 1 to {MAX_REPEATS:,} periods of {period_um:g} µm.", "size_um"
        )
    layers = zip(problem.simulator.layers, lengths.thickness_nm, strict=True)
    notes = [
        f"Drawn: the {'ridges' if request.tone == 'positive' else 'gaps'}. Layers, top first:",
        *(f"{layer.shape}, {layer.material}, {nm:.3f} nm" for layer, nm in layers),
        f"substrate, {problem.simulator.substrate}",
    ]
    width_um = lengths.width_nm / 1000
    return grating_gds(
        period_um, width_um, size_um, positive=request.tone == "positive", notes=notes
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
