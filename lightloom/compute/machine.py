"""The memory and the CPU time that this process may use. Linux limits both by control groups."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_bytes() -> int:
    """Return the machine's memory, or the tightest limit of a container, service or batch job."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for group in _groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return min(limits)


def quota_cores() -> int | None:
    """Return the cores that a CPU quota keeps busy, if it allows less than the whole machine."""
    limits = []
    for group in _groups("cpu"):
        match _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        ):
            case [quota_us, period_us] if 0 < quota_us < period_us * (os.cpu_count() or 1):
                limits.append(math.ceil(quota_us / period_us))
    return min(limits, default=None)


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's group and of each one above it, since all of them bind."""
    lines = MEMBERSHIP.read_text("utf-8").splitlines() if MEMBERSHIP.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        # Version 2 has one tree, with no name. Version 1 has a tree for each controller.
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (CONTROL_GROUPS / controllers / each for each in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Return nothing for a limit that is absent, or that reads `max`."""
    with suppress(OSError, ValueError):
        return [int(word) for file in files for word in file.read_text("ascii").split()]
    return []
