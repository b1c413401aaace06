"""Whole lenses through the service, beside a script of fmmax, an FFT and gdstk."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import klayout.db
import numpy as np
import yaml

from benchmarks.report import Row
from tests.harness.processes import Process, resident_mb
from tests.harness.service import connect, service, submit, wait_for_workers

PILLAR = yaml.safe_load((Path(__file__).parents[1] / "examples" / "pillar.yaml").read_text("utf-8"))
PEER_TERMS = 45  # More are slower, and no closer to the converged library.


def run(diameters_um: tuple[int, ...] = (500, 1000), *, check: bool = True) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, service(Path(name)) as api, connect(api) as client:
        wait_for_workers(client, 1)
        mask = Path(name) / "lens.gds"
        # Another pitch, so that the worker is warm but none of these solves is known.
        _lens(
            client,
            mask,
            5,
            problem=PILLAR | {"simulator": PILLAR["simulator"] | {"period_nm": 260}},
        )
        seconds, lens = _lens(client, mask, 100)
        yield Row(
            f"100 µm, f = 100 µm, {lens['elements']:,} pillars: library, layout, focus and mask",
            f"{seconds:.2f} s; Strehl {lens['strehl']:.3f}, efficiency {lens['efficiency']:.1%}",
        )
        if check:
            longer, checked = _lens(client, mask, 100, check=True)
            yield Row(
                f"The same, with {len(checked['check']['supercells'])} supercells checked",
                f"{longer:.1f} s; checked efficiency {checked['checked_efficiency']:.1%}",
            )
        for diameter_um in diameters_um:
            longer, large = _lens(client, mask, diameter_um)
            yield Row(
                f"{diameter_um:,} µm, {large['elements']:,} pillars, with the mask",
                f"{longer:.1f} s; at most {_peak_mb(api):,.0f} MB in the API and its worker "
                f"together; KLayout reads {_pillars(mask):,} pillars from the mask's "
                f"{mask.stat().st_size / 1e6:.0f} MB",
            )
        yield from _peer_rows(lens, seconds, mask)


def _lens(
    client: httpx.Client, mask: Path, diameter_um: float, **changes: Any
) -> tuple[float, dict[str, Any]]:
    started = time.perf_counter()
    request = {"problem": PILLAR, "wavelength_nm": 532, "check": False} | changes
    job_id = submit(
        client, kind="metalens", diameter_um=diameter_um, focal_um=diameter_um, **request
    )
    while not (job := client.get(f"/v1/jobs/{job_id}").json())["finished_at"]:
        time.sleep(0.02 + (time.perf_counter() - started) / 50)
    with client.stream("GET", job["result"]["gds"]) as answer, mask.open("wb") as file:
        file.writelines(answer.raise_for_status().iter_bytes())
    return time.perf_counter() - started, job["result"]


def _peak_mb(api: Process) -> float:
    return sum(resident_mb(pid, peak=True) for pid in (api.child.pid, *api.children()))


def _pillars(mask: Path) -> int:
    layout = klayout.db.Layout()
    layout.read(str(mask))
    return int(layout.top_cell().child_instances())


def _peer_rows(lens: dict[str, Any], own_seconds: float, mask: Path) -> Iterator[Row]:
    """The script solves the sizes that lightloom chose, and finds only the focal plane."""
    from benchmarks.lens_peers import fmmax_library, scripted_lens  # JAX would slow the rows above.

    library = lens["library"]
    is_solved = np.array(library["is_solved"])
    diameters_um = np.array(library["sizes"]["d"])[is_solved] / 1000
    own = np.sqrt(library["transmittance"][0]) * np.exp(1j * np.radians(library["phase_deg"][0]))
    solve = fmmax_library(PEER_TERMS)
    for what in ("as a script runs it", "again, once JAX has compiled this cell"):
        started = time.perf_counter()
        amplitudes = solve(diameters_um)
        peak = scripted_lens(diameters_um, amplitudes, 100, 100, mask)
        seconds = time.perf_counter() - started
        yield Row(
            f"The 100 µm lens by fmmax with {PEER_TERMS} terms, an FFT and gdstk, {what}",
            f"{seconds:.2f} s: **{seconds / own_seconds:.1f} times as long**; amplitudes within "
            f"{np.abs(amplitudes - own[is_solved]).max():.3f}, and the peak within "
            f"{abs(peak / max(lens['focal_cut']['y']) - 1):.1%}",
        )
