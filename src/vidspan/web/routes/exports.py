"""Routes that export moments as downloads."""

import shutil
import tempfile
from pathlib import Path

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from vidspan.api.serving.app_state import AppState
from vidspan.api.serving.transfers import Cut, write_download
from vidspan.core.features import Curve
from vidspan.web import schemas
from vidspan.web.dependencies import MediaResponse, Pools, State, binary
from vidspan.web.routes.search import request_for

router = APIRouter(tags=["exports"])
_TYPE = "application/octet-stream"  # so that no browser renders it


class _Download(MediaResponse):
    """A file response that deletes its folder once it is sent or the client disconnects."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)


@router.post("/exports", response_class=Response, responses={200: binary(_TYPE)})
async def export(state: State, pools: Pools, body: schemas.Export) -> Response:
    """Exports moments, and returns the file."""
    folder = Path(tempfile.mkdtemp(dir=state.scratch.folder))
    try:
        file = await pools.exports(lambda: _write(state, body, folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Download(file, media_type=_TYPE, filename=file.name)


def _write(state: AppState, body: schemas.Export, folder: Path) -> Path:
    question, cuts, ids = body.question, [], {}
    for moment in body.moments:
        video = state.videos.get(moment.video)
        span = moment.start, moment.end, video.duration
        cuts.append(Cut(video.path, *span, moment.score, question.query, moment.said))
        ids[video.path] = video.id

    def curve(video: Path) -> Curve | None:
        if not (question.query or question.picture or question.frame_of):
            return None
        return state.curve(request_for(state, question), question.model, ids[video])

    return write_download(cuts, curve, folder, body.format, body.pad, body.stream_copy)
