"""Doing jobs on the workers of a Ray cluster, which share the videos and the store."""

import logging
import os
import socket
import sys
import tempfile
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from vidspan.core.errors import VideoError, VidspanError, VidspanWarning, excerpt, reason, warn
from vidspan.core.extras import needs_extra
from vidspan.core.machine import limit_cores
from vidspan.library.jobs import Done, Job, do
from vidspan.library.store import FeatureStore

_CORES_PER_WORKER = 2  # one decodes while the other encodes
_CORES_PER_GPU_WORKER = 8
_RETRIES = 3  # of a job whose worker died
_MOST_WAITING = 10_000  # jobs; enough to make a cluster scale up
_CONNECTING_SECONDS = 10


def on_cluster(
    address: str, jobs: Sequence[Job], store: FeatureStore
) -> Generator[tuple[Job, Done | VideoError]]:
    """In the order that they finish. A job whose worker dies goes on from what that one saved."""
    with _joined(address) as ray, _token_in(store) as token:
        share = _share_of_a_machine(ray)
        # Ray would otherwise give each job with a GPU a new process, and so load the encoder again.
        task = ray.remote(max_retries=_RETRIES, max_calls=0, **share)(_on_worker)
        left, running = iter(jobs), dict[Any, Job]()
        try:
            while True:
                for job in islice(left, _MOST_WAITING - len(running)):
                    running[task.remote(job, token, share["num_cpus"])] = job
                if not running:
                    return
                (finished,), _ = ray.wait(list(running))
                job = running.pop(finished)
                yield job, _outcome(ray, finished, job)
        finally:
            for unfinished in running:
                ray.cancel(unfinished)


def _on_worker(job: Job, token: Path, cores: int) -> tuple[Done | VidspanError, list[str]]:
    """The outcome and the warnings. The worker's process keeps its encoder between jobs."""
    host = socket.gethostname()
    if not token.exists():
        cause = f"{token.parent}: the worker on {host} does not see this store."
        return VidspanError(f"{cause} Set VIDSPAN_HOME to a folder that all machines share."), []
    if not job.video.exists():
        return VideoError(
            f"{job.video}: the worker on {host} has no such file. Mount it there."
        ), []
    limit_cores(cores)
    outcome: Done | VidspanError
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VidspanWarning)
        try:
            outcome = do(FeatureStore(token.parent), job)
        except VidspanError as error:
            outcome = error
    return outcome, [str(w.message) for w in caught if w.category is VidspanWarning]


def _outcome(ray: Any, finished: Any, job: Job) -> Done | VideoError:
    try:
        outcome, warned = ray.get(finished)
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
        return VideoError(f"{job.video}: each worker that took it died. Check their memory.")
    except ray.exceptions.RayError as error:
        raise VidspanError(
            f"The Ray cluster failed ({str(error).strip().splitlines()[-1]}). Check that every "
            "machine has this version of vidspan. Running the command again loses nothing."
        ) from error
    for message in warned:
        warn(message)
    if not isinstance(outcome, Done | VideoError):
        raise outcome
    return outcome


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with needs_extra("ray"):
        import ray
    if ray.is_initialized():  # by the program that calls
        yield ray
        return
    try:
        _check_reachable(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise VidspanError(
            f"There is no Ray cluster to join at {excerpt(address)} ({reason(error)}). "
            "Start one with `ray start --head`, and give its HOST:PORT or auto."
        ) from error
    try:
        with redirect_stdout(sys.stderr):  # Ray prints there when a worker dies
            yield ray
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray would keep trying for minutes. Given "local" or nothing, it would start a cluster."""
    if address != "auto":
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it is not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECTING_SECONDS).close()


@contextmanager
def _token_in(store: FeatureStore) -> Iterator[Path]:
    """A file that only a worker with the same store can see."""
    try:
        store.home.mkdir(parents=True, exist_ok=True)
        token = tempfile.NamedTemporaryFile(dir=store.home, prefix=".", suffix=".token")  # noqa: SIM115
    except OSError as error:
        raise store.cannot_write(error) from error
    with token:
        yield Path(token.name)


def _share_of_a_machine(ray: Any) -> dict[str, int]:
    """What each worker gets. Where there are GPUs, only they are used."""
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if per_gpu := [own.get("CPU", 0) // own["GPU"] for own in machines if own.get("GPU")]:
        return {"num_gpus": 1, "num_cpus": int(min(*per_gpu, _CORES_PER_GPU_WORKER))}
    most = max(own.get("CPU", 0) for own in machines)  # 0 if the cluster has yet to scale up
    return {"num_cpus": int(min(most, _CORES_PER_WORKER)) or _CORES_PER_WORKER}
