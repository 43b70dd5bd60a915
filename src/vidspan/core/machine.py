"""The CPU cores and memory available to this process."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ASSUMED_BYTES = 8 * 2**30  # where the system does not say
_core_limit: int | None = None


def limit_cores(count: int) -> None:
    """Caps this process's cores, for workers that share a machine. Call before loading a model."""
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
    """Physical memory in bytes, or the container's or cluster job's limit if that is lower."""
    if not hasattr(os, "sysconf"):
        return _ASSUMED_BYTES
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """The memory limit files of this process's cgroups and their ancestors (v1 and v2)."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            for folder in (group, *group.parents):
                yield Path("/sys/fs/cgroup", folder, "memory.max")
                yield Path("/sys/fs/cgroup/memory", folder, "memory.limit_in_bytes")


def reduce_page_faults() -> None:
    """Tunes memory allocation for training on Linux. Call before PyTorch's first tensor.

    Otherwise each step gets fresh pages, and page faults take up to a fifth of the time.
    """
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages, for the largest tensors
    if sys.platform == "linux":
        import ctypes

        # glibc's M_MMAP_THRESHOLD and M_TRIM_THRESHOLD: smaller blocks are kept when freed.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(-3, 32 * 2**20)
            mallopt(-1, 2**30)
