"""Layouts designed to steer a beam, beside the best hologram of two sizes."""

import math
import time
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.report import Row
from benchmarks.service import (
    fresh_service,
    submit,
    wait_for_job,
)
from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.solving import scatter
from lightloom.problems.builtin import SPHERES_SI

DIRECTIONS_DEG = ((30, 180), (50, 180), (40, 120))
PHASES = 24


def run() -> Iterator[Row]:
    with fresh_service() as client:
        for theta_deg, phi_deg in DIRECTIONS_DEG:
            started, beam = time.perf_counter(), {"theta_deg": theta_deg, "phi_deg": phi_deg}
            job = wait_for_job(client, submit(client, kind="array-design", brighten=[beam]))
            seconds, result = time.perf_counter() - started, job["result"]
            ours_um = result["directions"][0]["amplitude_um"]
            plain_um = best_hologram_um(theta_deg, phi_deg, side=50)
            yield Row(
                f"{theta_deg}°, {phi_deg}°",
                f"{ours_um:.0f} µm | {plain_um:.0f} µm | **{(ours_um / plain_um) ** 2:.2f}** | "
                f"{result['gain']:,.0f} | {seconds:.1f} s",
            )


def best_hologram_um(theta_deg: float, phi_deg: float, side: int) -> float:
    """Return |F| of the largest and smallest spheres, set by the sign of the phase, at its best."""
    setup = SPHERES_SI.setup.changed(theta_deg=[theta_deg], phi_deg=phi_deg)
    theta, phi, angle = np.radians([theta_deg, phi_deg, setup.angle_deg])
    y, x = np.indices((side, side)) * 2 * math.pi * setup.pitch_um / setup.wavelength_um
    phase = (np.sin(angle) + np.sin(theta) * np.cos(phi)) * x + np.sin(theta) * np.sin(phi) * y
    offsets = np.linspace(0, 2 * math.pi, PHASES, endpoint=False)[:, None, None, None]
    radii_um = torch.from_numpy(np.where(np.cos(phase + offsets) > 0, 1.1, 0.45))
    return float(cut_of(setup, (side, side))(scatter(setup, radii_um, 1).multipoles_um3).max())
