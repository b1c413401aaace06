"""What the client and the command line add to the service's own time."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.report import Row, median_ms
from benchmarks.service import COMMAND, connect, service
from lightloom.app.examples import BLOCKS, DESIGN, SPECTRUM
from lightloom.client import Client


def run(repeats: int = 200) -> Iterator[Row]:
    help_ms = median_ms(lambda _: subprocess.check_output([COMMAND, "--help"]), range(11))
    yield Row("`lightloom --help`", f"{help_ms / 1000:.2f} s")
    with (
        tempfile.TemporaryDirectory() as folder,
        service(Path(folder), workers=0) as api,
        connect(api) as raw,
        Client(str(raw.base_url)) as client,
    ):
        spectrum = {"design": DESIGN, "engine": "surrogate"}
        target = {"spectrum": np.array(SPECTRUM), "refine": "none"}
        layout = {"geometry": np.kron(BLOCKS, np.ones((5, 5)))}
        for what, path, call, body in (
            ("A surrogate's spectrum", "/v1/spectra", client.spectrum, spectrum),
            ("Designs with `refine: none`", "/v1/designs", client.design, target),
            ("The far field of 50 × 50 radii", "/v1/far-fields", client.far_field, layout),
        ):
            raw_ms, own_ms = _in_turns_ms(raw, path, call, body, repeats)
            yield Row(
                f"{what}: httpx; the client",
                f"{raw_ms:.2f} ms; {own_ms:.2f} ms: **{own_ms / raw_ms - 1:+.0%}**",
            )


def _in_turns_ms(
    raw: httpx.Client, path: str, call: Callable[..., object], body: dict[str, Any], repeats: int
) -> tuple[float, float]:
    """Alternate the two, so that a change in the machine's speed falls on both."""
    lists = {name: x.tolist() if isinstance(x, np.ndarray) else x for name, x in body.items()}
    raw_ms, own_ms = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        raw.post(path, json=lists).raise_for_status().json()
        between = time.perf_counter()
        call(**body)
        own_ms.append(1000 * (time.perf_counter() - between))
        raw_ms.append(1000 * (between - started))
    return statistics.median(raw_ms), statistics.median(own_ms)
