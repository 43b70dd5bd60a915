"""Routes that export moments as downloads."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Response

from vidspan.core.errors import NotFoundError, VidspanError, some_of, warn
from vidspan.core.features import Curve
from vidspan.core.recording import Recording
from vidspan.web.dependencies import MediaResponse, State, binary
from vidspan.web.routes.search import request_for
from vidspan.web.schemas import jobs as job_schemas
from vidspan.web.schemas.common import Id
from vidspan.web.schemas.exports import Chosen, Export
from vidspan.web.state.app_state import AppState
from vidspan.web.state.downloads import Cut, VideoSpan, write_download
from vidspan.web.state.jobs import Job
from vidspan.web.state.video_registry import ServedVideo

router = APIRouter(tags=["exports"])
_TYPE = "application/octet-stream"  # so that no browser renders it


@router.post("/jobs/export", status_code=202)
def start_export(state: State, body: Export) -> job_schemas.Job:
    """Exports moments as a job. Those whose video is gone are left out, with a warning."""
    count = len(body.moments)
    job = Job("export", f"Exporting {count} moment{'s' * (count > 1)} as {body.format}")
    return job_schemas.Job.of(state.jobs.start(job, partial(_write, state, body)))


@router.get("/jobs/{job}/file", response_class=Response, responses={200: binary(_TYPE)})
def exported_file(state: State, job: Id) -> Response:
    """Returns a finished export."""
    if not isinstance(file := state.jobs.get(job).result, Path):
        raise NotFoundError("This job has no file, or not yet.")
    return MediaResponse(file, media_type=_TYPE, filename=file.name)


def _write(state: AppState, body: Export, job: Job) -> Path:
    question, cuts, ids, gone = body.question, list[Cut](), dict[Path, str](), list[str]()
    queries = [moment.query or question.query for moment in body.moments]
    is_mixed = len(set(queries)) > 1
    for m, query in zip(body.moments, queries, strict=True):
        parts = [(state.videos.find(part.video, part.copy_id or ""), part) for part in m.parts]
        if (video := state.videos.find(m.video, m.copy_id or "")) and all(f for f, _ in parts):
            crossed = (VideoSpan(f.path, p.start, p.end, f.duration) for f, p in parts if f)
            cut = _cut(m, video)
            cuts.append(replace(cut, query=query, is_of_a_batch=is_mixed, parts=tuple(crossed)))
            ids[video.path] = video.id
        else:
            gone.append(m.name or state.videos.last_name(m.video) or m.video)
    if gone:
        problem = f"Deleted, moved or changed: {some_of(list(dict.fromkeys(gone)), 20)}."
        if not cuts:
            raise VidspanError(problem)
        warn(f"{len(gone)} of {len(queries)} moments are left out. {problem}")

    def curve(video: Path) -> Curve | None:
        query = next(cut.query for cut in cuts if cut.video == video)
        if not (query or question.picture or question.frame_of):
            return None
        own = question.model_copy(update={"query": query})
        return state.curve(request_for(state, own), question.model, ids[video])

    title = body.title or (not is_mixed and queries[0]) or ""
    return write_download(
        job,
        cuts,
        curve,
        state.scratch,
        title=title,
        format=body.format,
        pad=body.pad,
        copy=body.stream_copy,
        editor=body.editor,
    )


def _cut(moment: Chosen, video: ServedVideo) -> Cut:
    recording = video.file.recording or Recording()
    own = {"start", "end", "score", "said", "written", "peak", "verified", "accepted", "region"}
    return Cut(
        video=video.path,
        duration=video.duration,
        matched=tuple(moment.matched),
        copies=tuple(moment.copies),
        recorded=recording.time_at(moment.start),
        camera=recording.camera,
        **moment.model_dump(include=own),
    )
