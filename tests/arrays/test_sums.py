import pytest
import torch

from lightloom.arrays.dipoles.sums import PhasedSums


@pytest.mark.parametrize(("dtype", "error"), [(torch.complex64, 2e-6), (torch.complex128, 1e-11)])
@pytest.mark.parametrize("sides", [(1, 1), (2, 3), (1, 40), (50, 37), (121, 8)])
def test_the_sums_are_those_of_every_site(sides, dtype, error):
    random = torch.Generator().manual_seed(0)
    values = torch.randn(2, 3, *sides, dtype=torch.complex128, generator=random)
    # They pass ±π several times, as a wide pitch's do, and some fall on the FFT's own points.
    kx, ky = 20 * torch.rand(2, 300, dtype=torch.float64, generator=random) - 10
    kx[:3], ky[1:4] = torch.tensor([0, torch.pi, -torch.pi]), 0
    y, x = (torch.arange(side, dtype=torch.float64) - (side - 1) / 2 for side in sides)
    phases = torch.exp(-1j * (y[:, None, None] * ky + x[:, None] * kx))
    direct = values.flatten(-2) @ phases.flatten(0, 1)
    found = PhasedSums(sides, kx, ky, "cpu", dtype)(values.to(dtype))
    assert (found - direct).abs().max() < error * direct.abs().max()
