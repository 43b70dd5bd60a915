"""Routes that start, watch and cancel jobs."""

from fastapi import APIRouter

from vidspan.web.dependencies import State
from vidspan.web.schemas import jobs as schemas
from vidspan.web.schemas.common import Id
from vidspan.web.schemas.library import Streams
from vidspan.web.schemas.models import Training

router = APIRouter(tags=["jobs"])


@router.get("/status")
def status(state: State) -> schemas.Status:
    """Lists the jobs, and tells what has changed. It is cheap enough to poll."""
    # The jobs come first, so that if one is done, the revisions include its work.
    jobs = [schemas.Job.of(job) for job in state.jobs.all()]
    return schemas.Status(instance=state.instance, revisions=state.revisions(), jobs=jobs)


@router.post("/jobs/index", status_code=202)
def start_indexing(state: State, body: Streams) -> schemas.Job:
    """Indexes one file or all, and adds the streams that are asked for."""
    paths = [state.file(body.file).path] if body.file else None
    if any((streams := body.model_dump(exclude={"file"})).values()) or paths:
        return schemas.Job.of(state.indexing.add_streams(paths, **streams))
    return schemas.Job.of(state.indexing.look_for_changes())


@router.post("/jobs/train", status_code=202)
def start_training(state: State, body: Training | None = None) -> schemas.Job:
    """Fine-tunes a model on the labels, and compares it with the default."""
    return schemas.Job.of(state.train(complete=bool(body and body.complete)))


@router.get("/jobs/{job}")
async def get_job(state: State, job: Id) -> schemas.Job:
    """Reports a job's progress, or its result."""
    return schemas.Job.of(state.jobs.get(job))


@router.post("/jobs/{job}/cancel", status_code=202)
def cancel_job(state: State, job: Id) -> schemas.Job:
    """Ends a job. Indexing keeps what it has encoded."""
    state.jobs.cancel(found := state.jobs.get(job))
    return schemas.Job.of(found)


@router.delete("/jobs/{job}", status_code=204)
def remove_job(state: State, job: Id) -> None:
    """Cancels a job, and forgets it and its file."""
    state.jobs.remove(job)
