"""What `make` does before the service starts, with stand-ins for Python, pip and the GPU's tool."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.servers import program

ROOT = Path(__file__).parents[1]


def make(folder, *arguments, **scripts):
    for name in ("Makefile", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for name, script in scripts.items():
        (file := folder / name.replace("_", "-")).write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
    command, path = [program("make"), *arguments], f"{folder}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(command, cwd=folder, env={"PATH": path}, capture_output=True, text=True)


def test_an_old_python_is_refused_before_anything_is_made(tmp_path):
    result = make(tmp_path, "run", python3="exit 1")
    assert (result.returncode, "needs Python 3.11" in result.stdout) == (2, True)
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    ("system", "has_gpu", "takes_cpu_build"),
    [("Linux", False, True), ("Linux", True, False), ("Darwin", False, False)],
)
def test_cuda_is_downloaded_only_for_a_gpu(tmp_path, system, has_gpu, takes_cpu_build):
    tools = {"uname": f"echo {system}", "nvidia_smi": f"exit {int(not has_gpu)}"}
    steps = make(tmp_path, "--dry-run", "run", **tools).stdout
    first = next(line for line in steps.splitlines() if "pip install" in line)
    assert (first.endswith(" torch"), "whl/cpu" in first) == (True, takes_cpu_build)
