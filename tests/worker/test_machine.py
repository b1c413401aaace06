"""What a worker takes the machine to offer."""

import os
import subprocess
import sys

import pytest
import torch

from lightloom.cli.local import limit_threads
from lightloom.compute import machine
from lightloom.compute.devices import choose_device
from lightloom.problems.errors import InvalidInputError
from lightloom.settings import Settings
from lightloom.storage.store import Store

MIB = 2**20
VERSION_2 = {
    "membership": "0::/jobs/7",
    "jobs/memory.max": 64 * MIB,
    "jobs/cpu.max": "250000 100000",
    "jobs/7/memory.max": "max",
    "jobs/7/cpu.max": "max 100000",
    "other/memory.max": MIB,
}
VERSION_1 = {
    "membership": "4:memory:/jobs/7\n1:cpu,cpuacct:/docker/unmounted\n0::/",
    "memory/memory.limit_in_bytes": 2**63 - 4096,
    "memory/jobs/7/memory.limit_in_bytes": 64 * MIB,
    "cpu,cpuacct/cpu.cfs_quota_us": 250_000,
    "cpu,cpuacct/cpu.cfs_period_us": 100_000,
}


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "environ", {})
    return tmp_path


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["cgroup v1", "cgroup v2"])
def test_the_tightest_limit_of_any_enclosing_group_binds(groups, files):
    assert (machine.memory_bytes() > 64 * MIB, machine.quota_cores()) == (True, None)
    for name, text in files.items():
        (groups / name).parent.mkdir(parents=True, exist_ok=True)
        (groups / name).write_text(f"{text}\n")
    limit_threads()
    assert (machine.memory_bytes(), os.environ["OMP_NUM_THREADS"]) == (64 * MIB, "3")


def test_no_library_starts_its_threads_before_the_command_has_limited_them():
    imports = "; ".join(f"import lightloom.cli.{name}" for name in ("failures", "serve", "worker"))
    code = f"{imports}; import sys; print(sys.modules.keys() & {{'numpy', 'torch'}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_job_must_fit_the_smallest_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 16 * 2**30)
    workers = Store(Settings(data_dir=tmp_path)).workers
    workers.check_memory(8 * 2**30, "Ask for less.")
    for name in "ab":
        workers.announce(name, 600, 7 * 2**30)
    with pytest.raises(InvalidInputError, match=r"8.5 GiB .* has 7.0. Ask for less. With fewer"):
        workers.check_memory(8 * 2**30, "Ask for less.")


def test_a_gpu_for_which_torch_has_no_kernels_is_not_used(monkeypatch):
    def fail(*_, **__):
        raise torch.AcceleratorError("CUDA error: no kernel image is available\nMore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InvalidInputError, match=r"no kernel image is available\. Install"):
        choose_device("cuda")
