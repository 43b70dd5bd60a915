"""The one way in which videos get into the store, for a library and for training alike."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial

from vidspan.core.errors import VideoError
from vidspan.core.progress import Progress
from vidspan.library.indexing.jobs import Job, JobResult, run_job
from vidspan.library.indexing.parallel import map_videos
from vidspan.library.store.feature_store import FeatureStore


def run_jobs(
    store: FeatureStore, jobs: Sequence[Job], progress: Progress, ray: str | None = None
) -> Generator[tuple[Job, JobResult | VideoError]]:
    """Yields each job's outcome: in order here, and as they finish on a `ray` cluster."""
    if ray is not None and jobs:
        from vidspan.library.indexing.cluster import on_cluster

        yield from on_cluster(ray, jobs, store)
    else:
        with closing(map_videos(partial(run_job, store), jobs, progress)) as outcomes:
            yield from zip(jobs, outcomes, strict=True)
