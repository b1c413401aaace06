import numpy as np
import pytest
import torch

from lightloom.periodic.cells.section import section_of
from lightloom.periodic.geometry import Geometry, Inclusion, Pattern, Slab
from lightloom.periodic.sections import FieldScales

SQUARE, HEXAGONAL = ((500, 0), (0, 500)), ((500, 0), (250, 250 * np.sqrt(3)))
SCALES = FieldScales((0.01, 0.02), (100, 50), (False, False))


def shape(name, width_nm, length_nm=None, medium=1, **fields):
    return Inclusion(name, medium, width_nm, length_nm or width_nm, **fields)


def section(cell_nm, *layers, level=0):
    slabs = (Slab(Pattern(0, tuple(x)), 100, index) for index, x in enumerate(layers))
    return section_of(Geometry(cell_nm, tuple(slabs)), SCALES, level)


# Each has its cell, its layers, the area of the first layer's shapes, and its mirrors.
CELLS = {
    "ellipse": (SQUARE, [[shape("disc", 420, 150, rotation_deg=30)]], np.pi * 210 * 75, (0, 0)),
    "touching discs": (SQUARE, [[shape("disc", 500, centre_nm=(40, 70))]], np.pi * 250**2, (1, 1)),
    "ring": (HEXAGONAL, [[shape("ring", 400, arm_nm=60)]], np.pi * 60 * 340, (1, 1)),
    "cross": (SQUARE, [[shape("cross", 400, 300, arm_nm=100)]], 60_000, (1, 1)),
    "long fin": (HEXAGONAL, [[shape("rectangle", 520, 80, rotation_deg=30)]], 41_600, (0, 0)),
    "crossing": (SQUARE, [[shape("rectangle", 350, 90)], [shape("disc", 200)]], 31_500, (1, 1)),
    "beside a ridge": (
        SQUARE,
        [[shape("disc", 200), shape("ridge", 100, centre_nm=(220, 0))]],
        np.pi * 1e4 + 50_000,
        (0, 1),
    ),
    "unequal pair": (
        SQUARE,
        [[shape("disc", 330), shape("disc", 60, centre_nm=(0, 220))]],
        np.pi * (165**2 + 30**2),
        (1, 0),
    ),
    "notched": (
        SQUARE,
        [[shape("rectangle", 300), shape("rectangle", 200, 100, 0, centre_nm=(150, 0))]],
        80_000,
        (0, 1),
    ),
}


@pytest.mark.parametrize("name", CELLS)
def test_a_mesh_has_its_shapes_mirrors_and_plane_waves(name):
    cell_nm, layers, area_nm2, mirrors = CELLS[name]
    found = section(cell_nm, *layers)
    assert found.mirrors == mirrors

    wavevector = np.array([2e-3, 1e-3])
    waves = found.waves(torch.tensor(wavevector), (None, None))
    steps = np.reshape(np.meshgrid([-1, 0, 1], [-1, 0, 1]), (2, -1)).T
    orders = wavevector + 2 * np.pi * steps @ np.linalg.inv(cell_nm).T
    exact = np.sort(np.linalg.norm(orders, axis=1))[:3]
    for kappa in waves.kappa.split([waves.tm_count, len(waves.kappa) - waves.tm_count]):
        np.testing.assert_allclose(kappa[:3], exact, rtol=0.01)

    # The first scalar wave has |φ| = 1, so its mass is a share of the cell's area.
    share = waves.masses(found.slabs[0].pattern, torch.tensor([0.0, 1.0]).double())[1][0, 0].real
    assert share * np.linalg.det(cell_nm) == pytest.approx(area_nm2, rel=2e-3)

    places_nm = np.random.default_rng(0).uniform(-900, 900, (50, 2))
    plane = waves.sample(places_nm).scalar[:, 0].numpy() * np.exp(-1j * places_nm @ wavevector)
    np.testing.assert_allclose(plane, plane.mean(), atol=0.02)


def test_each_level_has_more_waves():
    sizes = [section(SQUARE, [shape("disc", 300)], level=x).size((None, None)) for x in range(6)]
    assert (np.diff(np.log(sizes)) > np.log(1.3)).all()
