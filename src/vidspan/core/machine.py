"""What this process may use of the machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ASSUMED_BYTES = 8 * 2**30  # where the system does not say


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a cluster's job often has only some of them
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_memory() -> int:
    """Bytes: the machine's, or the limit of a container or a cluster's job if that is lower."""
    if not hasattr(os, "sysconf"):
        return _ASSUMED_BYTES
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Of this process's control groups and those above them, in both of Linux's layouts."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            for folder in (group, *group.parents):
                yield Path("/sys/fs/cgroup", folder, "memory.max")
                yield Path("/sys/fs/cgroup/memory", folder, "memory.limit_in_bytes")


def use_huge_pages() -> None:
    """Must precede PyTorch's first tensor. It takes fresh memory for each large one, and faulting
    that in by small pages costs a fifth of MS-DETR's step."""
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
