"""Two other ways to the far field of a sphere array, which share no physics code with ours."""

import numpy as np
import scipy.fft
import treams
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, gmres

from lightloom.problems.values import Floats

Complex = NDArray[np.complex128]

K_PER_UM, PITCH_UM, EPS, ANGLE = 2 * np.pi / 11, 3.0, 11.3, np.radians(13)
THETA = np.radians(np.arange(181))
DIRECTIONS = np.stack([-np.sin(THETA), 0 * THETA, np.cos(THETA)], axis=1)


def treams_far_field(radii_um: Floats) -> Floats:
    """Solve the dense T-matrix problem at multipole order 1."""
    materials = [treams.Material(EPS), treams.Material()]
    spheres = [treams.TMatrix.sphere(1, K_PER_UM, radius, materials) for radius in radii_um.flat]
    y, x = np.indices(radii_um.shape).reshape(2, -1) * PITCH_UM
    positions = np.stack([x - x.mean(), y - y.mean(), 0 * x], axis=1)
    cluster = treams.TMatrix.cluster(spheres, positions).interaction.solve()
    direction = [-K_PER_UM * np.sin(ANGLE), 0, -K_PER_UM * np.cos(ANGLE)]
    wave = treams.plane_wave(direction, [0, 1, 0], k0=K_PER_UM, material=materials[1])
    far_um = 1e9
    field = (cluster @ wave.expand(cluster.basis)).efield(far_um * DIRECTIONS)
    return np.asarray(far_um * np.linalg.norm(np.asarray(field), axis=-1))


class ScipyBaseline:
    """SciPy's FFT and GMRES in double precision, on a full 6 × 6 kernel built beforehand."""

    def __init__(self, side: int) -> None:
        offsets_um = PITCH_UM * np.fft.fftfreq(2 * side, 1 / (2 * side))
        x, y = np.meshgrid(offsets_um, offsets_um)
        distance = np.hypot(x, y)
        distance[0, 0] = 1
        n, u = np.stack([x, y, 0 * x]) / distance, 1 / (K_PER_UM * distance)
        wave = K_PER_UM**2 * np.exp(1j * K_PER_UM * distance) / (4 * np.pi * distance)
        wave[0, 0] = 0
        identity = np.eye(3)[..., None, None]
        same = (1 + 1j * u - u**2) * identity + (-1 - 3j * u + 3 * u**2) * n * n[:, None]
        cross = (1 + 1j * u) * np.cross(n[:, None], identity, axis=0)
        blocks = np.concatenate([np.hstack([same, -cross]), np.hstack([cross, same])])
        self._kernel, self._side = scipy.fft.fft2(wave * blocks), side
        x_um = PITCH_UM * (np.arange(side) - (side - 1) / 2)
        field = np.array([0, 1, 0, np.cos(ANGLE), 0, -np.sin(ANGLE)])[:, None, None]
        self._incident = field * np.exp(-1j * K_PER_UM * np.sin(ANGLE) * x_um)
        self._phases = np.exp(-1j * K_PER_UM * np.outer(DIRECTIONS[:, 0], x_um))

    def far_field(self, alpha_um3: Complex, residual: float = 1e-5) -> Floats:
        """Map diagonal polarizabilities, (6, side, side), to |F|."""
        side = self._side

        def apply(vector: Complex) -> Complex:
            dipoles = vector.reshape(alpha_um3.shape)
            waves = scipy.fft.fft2(dipoles, (2 * side, 2 * side))
            field = scipy.fft.ifft2(np.einsum("ijyx,jyx->iyx", self._kernel, waves))
            return np.ravel(dipoles - alpha_um3 * field[:, :side, :side])

        operator = LinearOperator((alpha_um3.size,) * 2, apply, dtype=complex)
        drive = np.ravel(alpha_um3 * self._incident)
        dipoles, failed = gmres(operator, drive, rtol=residual, restart=100)
        if failed:
            raise RuntimeError("The baseline did not converge")
        p, m = np.split(self._phases @ dipoles.reshape(alpha_um3.shape).sum(1).T, 2, axis=1)
        field = np.cross(np.cross(DIRECTIONS, p), DIRECTIONS) - np.cross(DIRECTIONS, m)
        return np.asarray(K_PER_UM**2 / (4 * np.pi) * np.linalg.norm(field, axis=1))
