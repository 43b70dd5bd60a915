"""The machine's cores and memory, as this process gets them."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ASSUMED_BYTES = 8 * 2**30  # where the system does not say
_core_limit: int | None = None


def limit_cores(count: int) -> None:
    """For a process that shares its machine with others like it. Call it before loading a model."""
    global _core_limit
    _core_limit = max(count, 1)


def core_limit() -> int | None:
    return _core_limit


def usable_cores() -> int:
    if _core_limit:
        return _core_limit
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


def spare_page_faults() -> None:
    """For training on Linux, before PyTorch's first tensor. Each step would otherwise get fresh
    memory for its tensors, and faulting that in takes up to a fifth of the time.
    """
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages, for the largest tensors
    if sys.platform == "linux":
        import ctypes

        # glibc's M_MMAP_THRESHOLD and M_TRIM_THRESHOLD: smaller blocks are kept when freed.
        if tune := getattr(ctypes.CDLL(None), "mallopt", None):
            tune(-3, 32 * 2**20)
            tune(-1, 2**30)
