"""How much of the machine this process may use, within a container's or a scheduler's limits."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cores(root: Path = Path("/")) -> int:
    """The CPUs that the process may run on, or its quota of CPU time if that is less."""
    counts = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    for group in _groups("cpu", root):
        match _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        ):
            case [quota, period] if quota > 0 and period > 0:
                counts.append(math.ceil(quota / period))
    return min(counts)


def memory(root: Path = Path("/")) -> int | None:
    """In bytes, where the system tells."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for group in _groups("memory", root):
        sizes += _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes")
    return min(sizes, default=None)


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """The process's control groups of either version, and all above them, whose limits also hold.

    A container may see its own group at the top, under a path that is only the host's.
    """
    try:
        lines = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top, own = root / "sys/fs/cgroup" / (controllers and controller), Path(path.lstrip("/"))
            yield from (top / group for group in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """None of them if a file is missing or says `max`."""
    try:
        return [int(word) for name in names for word in (group / name).read_text().split()]
    except (OSError, ValueError):
        return []
