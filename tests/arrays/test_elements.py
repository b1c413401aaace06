import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from lightloom.arrays.elements import retrieval
from lightloom.arrays.elements.crosses import compute_crosses
from lightloom.arrays.elements.library import (
    damped,
    damping_per_um3,
    entries_of,
    gain_um3,
    interpolation_error,
    spline_of,
)
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.arrays.elements.sheets import (
    cross_polarizability_um3,
    graded_nodes,
    sheet_polarizability_um3,
)
from lightloom.problems.elements import Library
from tests.arrays.arrays import setup_with
from tests.helpers import as_complex, reference_cases

CROSS = json.loads((Path(__file__).parents[1] / "reference" / "cross.json").read_bytes())
DAMPING = damping_per_um3(11)


def diagonals(sizes_um, **changes):
    sizes = torch.tensor(sizes_um, dtype=torch.float64).view(-1, 1, 1, 1)
    return polarizability_um3(setup_with(**changes), sizes)[..., 0, 0].numpy()


def test_a_conducting_sphere_has_its_closed_form():
    radii_um = np.geomspace(0.02, 9, 30)
    x = 2 * math.pi / 11 * radii_um
    psi, slope = np.sin(x) / x - np.cos(x), np.cos(x) / x + (1 - 1 / x**2) * np.sin(x)
    xi, xi_slope = -np.exp(1j * x) * (1 + 1j / x), np.exp(1j * x) * (1 / x + 1j / x**2 - 1j)
    expected = 1j / DAMPING * np.stack([slope / xi_slope, psi / xi], 1).repeat(3, 1)
    found = diagonals(radii_um, elements={"kind": "spheres", "material": "pec"})
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    np.testing.assert_allclose(found[0, ::3] / 0.02**3, [4 * math.pi, -2 * math.pi], rtol=1e-3)


def test_the_shipped_crosses_match_the_reference():
    lengths_um = [row["half_length_um"] for row in CROSS["rows"]]
    found = diagonals(lengths_um, elements={"kind": "crosses"})
    for alpha, row in zip(found, CROSS["rows"], strict=True):
        electric, magnetic = (as_complex(row[f"alpha_{name}_um3"]) for name in ("e_xx", "m_zz"))
        np.testing.assert_allclose(alpha, [electric, electric, 0, 0, 0, magnetic], rtol=1e-3)


def test_the_method_of_moments_rebuilds_the_crosses():
    row, impedance = CROSS["rows"][-1], as_complex(CROSS["sheet_impedance_over_z0"])
    expected = [as_complex(row[f"mesh8_alpha_{name}_um3"]) for name in ("e_xx", "m_zz")]
    np.testing.assert_allclose(cross_polarizability_um3(1.1, 0.3, 11, impedance, 8), expected, 1e-5)
    # Between the table's own sizes, so this tests its spline too.
    rebuilt = spline_of(compute_crosses([0.625, 0.7], meshes=(3, 4, 6)))
    shipped = diagonals([0.625], elements={"kind": "crosses"})[0]
    np.testing.assert_allclose(rebuilt(torch.tensor([0.625]).double()), shipped, rtol=5e-3)


def test_a_conducting_square_has_the_known_static_limit_and_no_loss():
    coarse, fine = (
        sheet_polarizability_um3(
            graded_nodes(np.array([-0.5, 0.5]), cells), np.ones((cells, cells), bool), 200, 0
        )
        for cells in (6, 12)
    )
    np.testing.assert_allclose((4 * fine - coarse).real / 3, [1.0404, -0.4547], rtol=3e-3)
    np.testing.assert_allclose((1 / fine).imag, -damping_per_um3(200), rtol=1e-2)


@pytest.mark.parametrize("case", reference_cases("retrieval"), ids=lambda case: case["name"])
def test_retrieval_matches_treams(case):
    def prepared(s):
        engineering = case["time_convention"] == "exp(+jwt)"
        place = retrieval.PORTS, case["port_distances_um"], 11
        return retrieval.standard_form(as_complex(s), *place, is_conjugated=engineering)

    if "runs" in case:
        runs = dict(
            zip(retrieval.ROTATIONS, (prepared(r["s_matrix"]) for r in case["runs"]), strict=True)
        )
        found, expected = retrieval.retrieve_um3(runs, 3, 11), as_complex(case["alpha_um3"])
    else:
        found = retrieval.in_plane_um3(prepared(case["s_matrix"]), 3, 11)
        expected = as_complex(case["alpha_in_plane_um3"])
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9 * np.abs(expected).max())


@pytest.mark.parametrize("pitch_um", [0.3, 3, 10.5])
def test_the_lattice_constants_conserve_energy(pitch_um):
    in_plane, normal = retrieval.lattice_constants_per_um3(pitch_um, 11)
    assert in_plane.imag == pytest.approx(math.pi / (11 * pitch_um**2) - DAMPING, rel=1e-8)
    assert normal.imag == pytest.approx(-DAMPING, rel=1e-8)


def bars(length_um, turn):
    """A lossless bar with a magnetoelectric term, turned about z."""
    axis = np.stack([np.cos(turn), np.sin(turn), 0 * turn], -1)
    mode = np.concatenate([axis, 0.3j * axis], -1)
    static = 5 * length_um[..., None, None] ** 3 * mode[..., None] * mode[..., None, :].conj()
    return damped(static, DAMPING)


def test_a_library_of_two_sizes_is_smooth_and_lossless_between_its_elements():
    axes = np.linspace(0.4, 1.2, 5), np.linspace(0, 1.5, 11)
    tensors = bars(*np.meshgrid(*axes, indexing="ij"))
    library = Library(
        wavelength_um=11, sizes=[a.tolist() for a in axes], entries=entries_of(tensors)
    )
    between = np.random.default_rng(0).uniform([0.4, 0], [1.2, 1.5], (50, 2))
    found = spline_of(library)(torch.tensor(between)).numpy()
    error = np.abs(found - bars(*between.T)).max() / np.abs(tensors).max()
    assert error < min(2e-4, interpolation_error(library))
    assert gain_um3(found, 11).max() < 1e-12


def test_a_library_follows_a_resonance():
    radii_um, between = np.linspace(0.8, 1.3, 51), np.linspace(0.805, 1.295, 50)
    tensors = diagonals(radii_um, wavelength_um=7.0)[..., None] * np.eye(6)
    library = Library(wavelength_um=7, sizes=[radii_um.tolist()], entries=entries_of(tensors))
    exact = diagonals(between, wavelength_um=7.0)
    found = diagonals(between, wavelength_um=7.0, elements=library)
    assert np.abs(found - exact).max() < 2e-3 * np.abs(exact).max()
