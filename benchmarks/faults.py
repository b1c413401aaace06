"""Whether every job ends exactly once while everything around it fails."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Row
from tests.harness.faults import survive_faults


def run() -> Iterator[Row]:
    for name, distributed in (("SQLite alone", False), ("PostgreSQL and Redis", True)):
        with tempfile.TemporaryDirectory() as folder:
            faults, problems = survive_faults(Path(folder), jobs=50, distributed=distributed)
        listed = ", ".join(f"{fault} × {count}" for fault, count in faults.items())
        yield Row(f"{name}: {listed}", "; ".join(problems) or "all 50 succeeded exactly once")
