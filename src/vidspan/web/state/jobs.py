"""Slow work that runs in the background, reports its progress, and can be cancelled."""

import secrets
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from vidspan.core.errors import NotFoundError, VidspanError, collecting_warnings, reason
from vidspan.core.progress import Tracked

Kind = Literal["index", "export", "train"]
Status = Literal["waiting", "running", "done", "failed", "cancelled"]
_THREADS: dict[Kind, int] = {"index": 1, "export": 4, "train": 1}
_MAX_ENDED = 50  # indexing jobs that are remembered. The others stay until they are dismissed.


class Job(Tracked):
    def __init__(self, kind: Kind, title: str) -> None:
        super().__init__()
        self.id, self.kind, self.title = secrets.token_hex(10), kind, title
        self.status: Status = "waiting"
        self.warnings, self.error = list[str](), ""
        self.result: Any = None
        self.clean_up: Callable[[], None] = lambda: None  # called when it is forgotten
        self.ended = threading.Event()


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock, self._is_stopped = threading.RLock(), False
        self._pools = {k: ThreadPoolExecutor(n, f"vidspan-{k}") for k, n in _THREADS.items()}

    def start(self, job: Job, work: Callable[[Job], Any]) -> Job:
        with self._lock:
            ended = [one for one in self.all() if one.kind == "index" and one.ended.is_set()]
            for old in ended[:-_MAX_ENDED]:
                self.remove(old.id)
            self._jobs[job.id] = job
            if self._is_stopped:
                self.cancel(job)
            else:
                self._pools[job.kind].submit(self._run, job, work)
        return job

    def all(self) -> list[Job]:
        """From the oldest."""
        return list(self._jobs.values())

    def unfinished(self, kind: Kind) -> list[Job]:
        return [job for job in self.all() if job.kind == kind and not job.ended.is_set()]

    def get(self, job_id: str) -> Job:
        if job := self._jobs.get(job_id):
            return job
        raise NotFoundError("There is no such job. Jobs end with the server that ran them.")

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.cancelled.set()
            if job.status == "waiting":
                job.status = "cancelled"
                job.ended.set()

    def remove(self, job_id: str) -> None:
        """Cancels a job, and forgets it and its files."""
        with self._lock:
            self.cancel(job := self.get(job_id))
            del self._jobs[job_id]
            if job.ended.is_set():
                job.clean_up()

    def stop(self) -> None:
        """Cancels all, and waits for them to end. Indexing saves what it has encoded."""
        with self._lock:
            self._is_stopped = True
            for job in self.all():
                self.cancel(job)
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)

    def _run(self, job: Job, work: Callable[[Job], Any]) -> None:
        with self._lock:
            if job.status != "waiting":
                return
            job.status = "running"
        try:
            with collecting_warnings(job.warnings):
                job.result = work(job)
        except KeyboardInterrupt:
            job.status = "cancelled"
        except Exception as error:  # nobody waits for this thread
            job.error, job.status = _explain(error), "failed"
        else:
            job.status = "done"
        with self._lock:
            if job.status != "done" or job.id not in self._jobs:
                job.clean_up()
            job.ended.set()


def _explain(error: Exception) -> str:
    if isinstance(error, VidspanError):
        return str(error)
    if isinstance(error, OSError):
        return f"The server had a disk error ({reason(error)})."
    traceback.print_exc()
    return "This failed on a bug in vidspan. See the server's log."
