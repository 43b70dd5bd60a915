"""File locks between processes."""

from filelock import FileLock, Timeout


def try_lock(lock: FileLock, seconds: float) -> bool:
    """Returns whether the lock was acquired within `seconds`."""
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True
