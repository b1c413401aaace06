"""Layouts designed to steer a beam, beside the best hologram of two sizes."""

import time
from collections.abc import Iterator

from benchmarks.report import Row
from tests.arrays.arrays import best_hologram_um
from tests.harness.service import (
    fresh_service,
    submit,
    wait_for_job,
)

DIRECTIONS_DEG = ((30, 180), (50, 180), (40, 120))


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
