"""Taking turns with other processes."""

from filelock import FileLock, Timeout


def try_to_lock(lock: FileLock, seconds: float) -> bool:
    """Whether the lock was had within that time."""
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True
