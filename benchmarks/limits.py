"""Each limit from just inside and from far outside, on a service with a cap on its memory."""

import json
import resource
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.report import Row
from lightloom.app.capacity import MAX_BODY_BYTES
from lightloom.app.examples import BANDS, DESIGN, ERRORS, GOLD_GRATING, SPECTRUM
from tests.harness.processes import Process, resident_mb
from tests.harness.service import connect, service, submit

CAP_BYTES, CAP_SECONDS, WAITING_JOBS = 6 * 2**30, 200, 10_000
BOUNDARY = "boundary"
GLASS = {"material": {"n": 1.5}, "height_um": 1.2}
SMALL_JOB = {"kind": "generate", "problem": "absorber", "samples": 1}


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, service(Path(folder), workers=0) as api:
        resource.prlimit(api.child.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        for name, (path, inside, outside) in _cases().items():
            yield Row(name, f"{_try(api, path, inside)} | {_try(api, path, outside)}")
        with connect(api) as client:
            for _ in range(WAITING_JOBS - 1 - client.get("/v1/jobs").json()["total"]):
                submit(client, **SMALL_JOB)
        yield Row("Waiting jobs", " | ".join(_try(api, "/v1/jobs", SMALL_JOB) for _ in range(2)))


def _cases() -> dict[str, tuple[str, Any, Any]]:
    def both(path: str, body_of: Any, inside: Any, outside: Any) -> tuple[str, Any, Any]:
        return f"/v1/{path}", body_of(inside), body_of(outside)

    def layout(side: int, **fields: Any) -> dict[str, Any]:
        radii_um = np.random.default_rng(0).uniform(0.45, 1.1, (side, side))
        return {"geometry": radii_um.round(6).tolist(), **fields}

    def curve(points: int) -> dict[str, Any]:
        axis = np.linspace(400, 700, points)
        spectrum = np.interp(axis, np.linspace(400, 700, len(SPECTRUM)), SPECTRUM)
        return {"axis": axis.tolist(), "spectrum": spectrum.tolist()}

    def bands(count: int) -> dict[str, Any]:
        starts = np.linspace(400, 695, count).tolist()
        return {"bands": [{"start": start, "end": start + 5, "max": 0.5} for start in starts]}

    def grating(points: int) -> dict[str, Any]:
        return GOLD_GRATING | {"axis": GOLD_GRATING["axis"] | {"points": points}}

    def patterns(count: int) -> dict[str, Any]:
        return {"requests": [layout(50, pattern_step_deg=0.47)] * count}

    def nested(depth: int) -> bytes:
        return b'{"design": ' + b"[" * depth + b"]" * depth + b"}"

    each = layout(50, engine="solver")
    padded = json.dumps({"requests": [each] * 1000}).encode().ljust(MAX_BODY_BYTES)
    sampled = {"design": DESIGN, "bands": BANDS, "errors": ERRORS}
    return {
        "Body": ("/v1/far-fields/batch", padded, 10 * 2**30),
        "Nesting, in a field that takes none": both("spectra", nested, 198, 10**6),
        "Faults in one body": (
            "/v1/jobs",
            None,
            {"kind": "array-design", "aperture": [["x"] * 10**7]},
        ),
        "Batch": both(
            "designs/batch",
            lambda n: {"requests": [curve(101) | {"refine": "surrogate"}] * n},
            1000,
            10_000,
        ),
        "A batch's answers": both("far-fields/batch", patterns, 8, 1000),
        "Target points": both("designs", curve, 10_000, 10**6),
        "Bands": both("designs", bands, 50, 50_000),
        "`top_k`": both("designs", lambda n: {"bands": BANDS, "top_k": n}, 100, 10**9),
        "Period": both("spectra", lambda p: {"design": DESIGN | {"p": p}}, 10_880, 1e9),
        "`accuracy`": both("spectra", lambda x: {"design": DESIGN, "accuracy": x}, 1e-5, 1e-15),
        "A grating's points": both("problems", grating, 1001, 10**9),
        "Dipoles": both("far-fields", layout, 256, 1024),
        "Order 3": both("far-fields", lambda n: layout(n, multipole_order=3), 64, 512),
        "Over a substrate": both("far-fields", lambda n: layout(n, substrate=GLASS), 128, 512),
        "Angles": both(
            "far-fields",
            lambda n: layout(256, theta_deg=np.linspace(0, 180, n).tolist()),
            18_001,
            10**6,
        ),
        "Directions": both("far-fields", lambda x: layout(256, pattern_step_deg=x), 0.47, 0.01),
        "Yield's draws": both("yield", lambda n: sampled | {"draws": n}, 20_000, 10**9),
        "Suggestions": both("suggestions", lambda n: {"bands": BANDS, "count": n}, 500, 10**9),
        "Mask": both("layouts", layout, 512, 1024),
        "Samples, to accept": both("jobs", lambda n: SMALL_JOB | {"samples": n}, 10**6, 10**12),
        "Upload": ("/v1/files/preview", _largest_form(), 100 * 2**30),
    }


def _largest_form() -> bytes:
    """Return a form with a sweep of nearly 1 GiB, and nearly 100 million values."""
    header = ",".join(["w (nm)", *(f"A {400 + point} nm" for point in range(1000))])
    row = ",".join(f"{value:.8f}" for value in np.random.default_rng(0).random(1000))
    table = "\n".join([header, *(f"{run},{row}" for run in range(97_000))])
    part = 'Content-Disposition: form-data; name="file"; filename="sweep.csv"'
    return f"--{BOUNDARY}\r\n{part}\r\n\r\n{table}\r\n--{BOUNDARY}--\r\n".encode()


def _try(api: Process, path: str, body: Any) -> str:
    """Send JSON, or bytes, or only the header for a number of bytes."""
    if body is None:
        return "–"
    content = b"" if isinstance(body, int) else body
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    length = body if isinstance(body, int) else len(content)
    Path(f"/proc/{api.child.pid}/clear_refs").write_text("5")  # Resets the peak.
    connection = HTTPConnection("127.0.0.1", api.port, timeout=CAP_SECONDS)
    started = time.perf_counter()
    kind = f"multipart/form-data; boundary={BOUNDARY}" if "files" in path else "application/json"
    headers = {"Content-Type": kind, "Content-Length": str(length)}
    connection.request("POST", path, content, headers)
    with connection.getresponse() as response:
        response.read()
    seconds, peak_mb = time.perf_counter() - started, resident_mb(api.child.pid, peak=True)
    connection.close()
    return f"{response.status} in {seconds:.2f} s, {peak_mb / 1000:.1f} GB"
