"""Runs indexing jobs on a Ray cluster, whose workers share the videos and the store."""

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

from vidspan.core.errors import (
    VideoError,
    VidspanError,
    VidspanWarning,
    excerpt,
    needs_extra,
    reason,
    warn,
)
from vidspan.core.machine import limit_cores
from vidspan.core.permissions import HOW_TO_SHARE
from vidspan.library.indexing.jobs import Job, JobResult, run_job
from vidspan.library.store.feature_store import FeatureStore

_CORES_PER_WORKER = 2  # one decodes while the other encodes
_CORES_PER_GPU_WORKER = 8
_RETRIES = 3  # of a job whose worker died
_MAX_PENDING = 10_000  # jobs; enough to make a cluster scale up
_CONNECT_TIMEOUT_SECONDS = 10


def on_cluster(
    address: str, jobs: Sequence[Job], store: FeatureStore
) -> Generator[tuple[Job, JobResult | VideoError]]:
    """Yields outcomes as jobs finish. If a worker dies, its job resumes from its checkpoint."""
    with _connected(address) as ray, _token_in(store) as token:
        resources = _worker_resources(ray)
        # Ray would otherwise give each job with a GPU a new process, and so load the encoder again.
        task = ray.remote(max_retries=_RETRIES, max_calls=0, **resources)(_on_worker)
        left, running = iter(jobs), dict[Any, Job]()
        try:
            while True:
                for job in islice(left, _MAX_PENDING - len(running)):
                    running[task.remote(job, token, resources["num_cpus"])] = job
                if not running:
                    return
                (finished,), _ = ray.wait(list(running))
                job = running.pop(finished)
                yield job, _outcome(ray, finished, job)
        finally:
            for unfinished in running:
                ray.cancel(unfinished)


def _on_worker(job: Job, token: Path, cores: int) -> tuple[JobResult | VidspanError, list[str]]:
    """Returns a job's outcome and warnings. The worker keeps its encoder loaded between jobs."""
    host = socket.gethostname()
    if token.parent.exists() and not os.access(token.parent, os.R_OK | os.W_OK | os.X_OK):
        cause = f"{token.parent}: the account of the worker on {host} may not write to this store."
        return VidspanError(f"{cause} {HOW_TO_SHARE}"), []
    if not token.exists():
        cause = f"{token.parent}: the worker on {host} does not see this store."
        return VidspanError(f"{cause} Set VIDSPAN_HOME to a folder that all machines share."), []
    if not job.video.exists():
        cause = f"{job.video}: the worker on {host} has no such file."
        return VideoError(f"{cause} Mount it there."), []
    limit_cores(cores)
    outcome: JobResult | VidspanError
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VidspanWarning)
        try:
            outcome = run_job(FeatureStore(token.parent), job)
        except VidspanError as error:
            outcome = error
    return outcome, [str(w.message) for w in caught if w.category is VidspanWarning]


def _outcome(ray: Any, finished: Any, job: Job) -> JobResult | VideoError:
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
    if not isinstance(outcome, JobResult | VideoError):
        raise outcome
    return outcome


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with needs_extra("ray"):
        import ray
    if ray.is_initialized():  # by the caller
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
    """Fails fast. Ray would retry for minutes, or start a cluster if given "local" or nothing."""
    if address != "auto":
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it is not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_TIMEOUT_SECONDS).close()


@contextmanager
def _token_in(store: FeatureStore) -> Iterator[Path]:
    """Yields a temporary file, with which workers check that they share the store."""
    try:
        store.home.mkdir(parents=True, exist_ok=True)
        token = tempfile.NamedTemporaryFile(dir=store.home, prefix=".vidspan-", suffix=".token")  # noqa: SIM115
    except OSError as error:
        raise store.cannot_write(error) from error
    with token:
        yield Path(token.name)


def _worker_resources(ray: Any) -> dict[str, int]:
    """Returns the Ray resources of one worker. If any node has a GPU, only those are used."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if per_gpu := [node.get("CPU", 0) // node["GPU"] for node in nodes if node.get("GPU")]:
        return {"num_gpus": 1, "num_cpus": int(min(*per_gpu, _CORES_PER_GPU_WORKER))}
    most = max(node.get("CPU", 0) for node in nodes)  # 0 if the cluster has yet to scale up
    return {"num_cpus": int(min(most, _CORES_PER_WORKER)) or _CORES_PER_WORKER}
