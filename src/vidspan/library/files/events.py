"""The system's reports of changed files. They make a scan come sooner, and prove nothing."""

import sys
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

import watchfiles

# On Linux, watchfiles would walk each folder itself, and follow every link. Elsewhere the system
# watches a whole tree, and a handle on each subfolder would stop Windows from renaming them.
IS_RECURSIVE = sys.platform != "linux"
_DEBOUNCE_MILLISECONDS = 250
_RESTART_SECONDS = 1.0


class Events:
    """Listens to some folders on a thread, until `close`."""

    def __init__(
        self,
        folders: Collection[str],
        matters: Callable[[str], bool],
        on_change: Callable[[], None],
    ) -> None:
        self._folders = [f for f in folders if f.isprintable()]  # watchfiles takes only Unicode
        self._matters, self._on_change = matters, on_change
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="events", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _listen(self) -> None:
        """Starts again after a failure, which a name that is not UTF-8 is enough to cause."""
        pause = _RESTART_SECONDS
        while self._folders and not self._closed.is_set():
            with suppress(OSError, RuntimeError):
                for count, changes in enumerate(
                    watchfiles.watch(
                        *self._folders,
                        watch_filter=None,
                        debounce=_DEBOUNCE_MILLISECONDS,
                        rust_timeout=_DEBOUNCE_MILLISECONDS,
                        yield_on_timeout=True,
                        stop_event=self._closed,
                        recursive=IS_RECURSIVE,
                        force_polling=False,
                        ignore_permission_denied=True,
                    )
                ):
                    pause = _RESTART_SECONDS
                    # The first stands for whatever happened while nothing was listening.
                    if count == 0 or any(self._matters(path) for _, path in changes):
                        self._on_change()
            self._closed.wait(pause)
            pause *= 2
