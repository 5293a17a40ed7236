"""How many cores this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_MAX_ON_WINDOWS = 61
"""It can wait on no more processes at once."""


def available_cores(asked: int | None = None) -> int:
    """As many as were asked for, or else as many as the system lets this process keep busy."""
    if sys.platform == "linux":
        return asked or min([len(os.sched_getaffinity(0)), *cpu_quotas(Path("/"))])
    cores = asked or os.cpu_count() or 1
    return min(cores, _MAX_ON_WINDOWS) if sys.platform == "win32" else cores


def cpu_quotas(root: Path) -> Iterator[int]:
    """The quota, in cores, of each control group that holds this process. A container sees every core."""
    mount = root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            # Version 1 has a tree for each controller, and version 2 one for all.
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # No quota is written as "max", or as -1.
                    numbers = " ".join((mount / controllers / folder / name).read_text() for name in files)
                    quota, period = map(int, numbers.split())
                    if quota > 0:
                        yield ceil(quota / period)
