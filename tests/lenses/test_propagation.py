import numpy as np
import pytest

from lightloom.lenses.library import Library
from lightloom.lenses.propagation import Fraunhofer, RayleighSommerfeld, Sources
from lightloom.lenses.sites import Sites
from tests.lenses.helpers import WAVELENGTH_UM, direct_sum

X_UM = 0.25 * np.arange(-60, 61)


@pytest.mark.parametrize("z_um", [3, 30, 3000])
def test_equivalent_sources_have_the_field_of_any_layout(z_um):
    rng = np.random.default_rng(0)
    strengths = np.exp(2j * np.pi * rng.random((121, 121))).astype(np.complex64)
    reach_um = 2 + z_um / 15
    box = np.array([[4 - reach_um, 4 + reach_um], [-reach_um, reach_um], [0.8 * z_um, 1.2 * z_um]])
    points = np.column_stack([box, rng.uniform(*box.T, (20, 3)).T])
    kernel = RayleighSommerfeld(WAVELENGTH_UM)
    bands = [Sources(X_UM, X_UM[part, None], strengths[part]) for part in np.s_[:50, 50:]]
    exact = np.array([direct_sum(X_UM, X_UM[:, None], strengths, each) for each in points.T])
    found = kernel.field(kernel.equivalent(bands, 15, box), points)
    assert np.abs(found - exact).max() < 1e-3 * np.abs(exact).max()


def test_a_steep_beam_keeps_its_power_in_a_plane_and_in_the_far_field():
    x_um, y_um = X_UM[40:-40], X_UM[40:-40, None]
    path_um = np.sqrt(x_um**2 + y_um**2 + 4**2)
    field = np.exp(-(x_um**2 + y_um**2) / 2**2 - 2j * np.pi * path_um / WAVELENGTH_UM)
    sources = Sources(x_um, y_um, (0.25**2 * field).astype(np.complex64))
    power = 0.25**2 * (np.abs(field) ** 2).sum()
    steps = np.arange(-20, 21)
    plane = np.array(np.meshgrid(0.2 * steps, 0.2 * steps, 4.0))
    near = RayleighSommerfeld(WAVELENGTH_UM).field(sources, plane)
    far = Fraunhofer(WAVELENGTH_UM).field(sources, np.array(np.meshgrid(steps, steps)) / 20)
    assert 0.2**2 * (np.abs(near) ** 2).sum() == pytest.approx(power, rel=1e-3)
    assert (np.abs(far) ** 2).sum() / 20**2 == pytest.approx(power, rel=1e-3)


def test_the_travelling_orders_of_a_coarse_lattice_share_all_the_power():
    sites, zero = Sites(0.5, 0.5, 0, 10, is_round=True), np.zeros(1)
    shares = [
        sites.wanted_share(np.array([sine]), zero, WAVELENGTH_UM).item()
        for sine in (0.4, 0.4 - WAVELENGTH_UM / 0.5)
    ]
    assert sum(shares) == pytest.approx(1)
    assert shares[0] > shares[1] > 0.1
    assert sites.wanted_share(np.array([0.05]), zero, WAVELENGTH_UM) == 1


def test_nothing_is_interpolated_across_a_resonance_and_its_flanks_are_marked():
    sizes = np.linspace(0, 100, 201)
    amplitudes = np.exp(0.06j * sizes) * (sizes - 70.2) / (sizes - 70.2 + 0.3j)
    library = Library.solved(sizes[:, None], amplitudes[:, None])
    marked = sizes[library.resonant()]
    assert 68 < marked.min() < 70.2 < marked.max() < 72
    filled = library.filled(np.linspace(0, 100, 1001)[:, None])
    own = filled.designs[:, 0]
    assert not ((own > 70.01) & (own < 70.49)).any()
    exact = np.exp(0.06j * own) * (own - 70.2) / (own - 70.2 + 0.3j)
    assert np.abs(filled.amplitudes[:, 0] - exact).max() < 0.05
