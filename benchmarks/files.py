"""The time and memory that reading a large export takes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from benchmarks.report import Row

SIZE_BYTES = 200_000_000
AXIS_NM = np.linspace(400, 700, 301)
NAMES = ("p", "w", "h1", "h2", "h3")
RUNS_AT_ONCE = 50
# In a process of its own, whose peak is then the reader's.
READ = """
import sys, time
import chardet, pandas
from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import Upload, survey_uploads

def peak_bytes():
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))

before, started = peak_bytes(), time.process_time()
with open(sys.argv[1], "rb") as file:
    sweep = survey_uploads([Upload("export.txt", file)], Answers())[0].runs
print(len(sweep.designs), time.process_time() - started, peak_bytes() - before)
"""


def _long_rows(designs: np.ndarray, values: np.ndarray) -> np.ndarray:
    axis = np.tile(AXIS_NM, len(designs))
    return np.column_stack([designs.repeat(len(AXIS_NM), 0), axis, values.ravel()])


def _comsol(file: TextIO, designs: np.ndarray, values: np.ndarray) -> None:
    if not file.tell():
        headings = [*(f"{name} (nm)" for name in NAMES), "lambda0 (nm)", "Absorptance (1)"]
        file.write("% " + "".join(each.ljust(25) for each in headings) + "\n")
    np.savetxt(file, _long_rows(designs, values), "%-24.17g")


def _long(file: TextIO, designs: np.ndarray, values: np.ndarray) -> None:
    if not file.tell():
        file.write(",".join([*NAMES, "wavelength (nm)", "A"]) + "\n")
    np.savetxt(file, _long_rows(designs, values), "%.4g", ",")


def _labelled(file: TextIO, designs: np.ndarray, values: np.ndarray) -> None:
    if not file.tell():
        file.write(",".join(["polarization", *NAMES, "wavelength (nm)", "A"]) + "\n")
    for name in ("TE", "TM"):
        np.savetxt(file, _long_rows(designs, values), name + ",%.4g" * (len(NAMES) + 2))


def _wide(file: TextIO, designs: np.ndarray, values: np.ndarray) -> None:
    if not file.tell():
        file.write(",".join([*NAMES, *(f"A {point:g} nm" for point in AXIS_NM)]) + "\n")
    np.savetxt(file, np.hstack([designs, values]), "%.6g", ",")


def _cst(file: TextIO, designs: np.ndarray, values: np.ndarray) -> None:
    for design, row in zip(designs, values, strict=True):
        named = "; ".join(f"{name}={value:g}" for name, value in zip(NAMES, design, strict=True))
        file.write(f'#Parameters = {{{named}}}\n#"Wavelength / nm"\t"S1,1 [Magnitude]"\n#-----\n')
        np.savetxt(file, np.column_stack([AXIS_NM, row]), "%.14f", "\t")


LAYOUTS: dict[str, Callable[[TextIO, np.ndarray, np.ndarray], None]] = {
    "COMSOL table": _comsol,
    "CST export": _cst,
    "wide CSV": _wide,
    "long CSV with four digits": _long,
    "long CSV with a column of TE and TM": _labelled,
}


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, write in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            path, runs = Path(folder, "export.txt"), 0
            with path.open("w") as file:
                while file.tell() < SIZE_BYTES:
                    designs = rng.uniform(100, 400, (RUNS_AT_ONCE, len(NAMES)))
                    write(file, designs, rng.random((RUNS_AT_ONCE, len(AXIS_NM))))
                    runs += RUNS_AT_ONCE
            output = subprocess.check_output([sys.executable, "-c", READ, str(path)])
            runs_read, seconds, peak_bytes = map(float, output.split())
            yield Row(
                f"A {SIZE_BYTES / 1e6:.0f} MB {name}",
                f"{runs_read:,.0f} of {runs:,} runs in {seconds:.1f} s of CPU time, and "
                f"{peak_bytes / path.stat().st_size:.1f} times its size in memory",
            )
