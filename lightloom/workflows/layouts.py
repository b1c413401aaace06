"""Design or geometry to mask layout."""

import numpy as np

from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.far_fields import check_elements
from lightloom.domain.layouts import MAX_SIZE_UM, LayoutRequest
from lightloom.formats.gds import MAX_REPEATS, array_gds, grating_gds
from lightloom.physics.array.validity import check_layout
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.simulators import simulator_for

DEFAULT_SIZE_UM = 100.0


def draw_layout(catalog: Catalog, request: LayoutRequest) -> bytes:
    """Return a GDSII file."""
    if request.design is not None:
        return _grating(catalog, request, request.design)
    return _array(catalog, request)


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


def _array(catalog: Catalog, request: LayoutRequest) -> bytes:
    _, problem = catalog.array_source(request.model, request.problem)
    sizes_um = np.array(request.geometry, dtype=np.float64, ndmin=3)
    check_elements(problem, sizes_um, request.block)
    pitch_um, positive = request.pitch_um or problem.simulator.pitch_um, request.tone == "positive"
    check_layout(
        problem.simulator.model_copy(update={"pitch_um": pitch_um}), sizes_um, request.block
    )
    if max(sizes_um.shape[1:]) * request.block * pitch_um + 2 * sizes_um.max() > MAX_SIZE_UM:
        raise InvalidInputError(
            f"A layout can span {MAX_SIZE_UM} µm. Draw it in parts.", "geometry"
        )
    if not positive and sizes_um.max() > pitch_um / 2:
        raise InvalidInputError("An element reaches past its own cell. Use `positive`.", "tone")
    notes = [f"Drawn: the {'elements' if positive else 'space around the elements'}."]
    return array_gds(sizes_um[0], request.block, pitch_um, positive=positive, notes=notes)
