"""Moments as files to download."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from vidspan.core.features import Curve
from vidspan.exporting.names import safe_stem
from vidspan.exporting.selection import Cut
from vidspan.exporting.writing import CLIPS, Export
from vidspan.web import schemas
from vidspan.web.routes.search import curve_of
from vidspan.web.studio import Studio
from vidspan.web.working import MediaResponse, TheLanes, TheStudio, binary

router = APIRouter(tags=["exports"])
_TYPE = "application/octet-stream"  # so that no browser shows what is in one


class _Download(MediaResponse):
    """Its folder goes when it has been sent, or when the client has gone."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)


@router.post("/exports", response_class=Response, responses={200: binary(_TYPE)})
async def export(studio: TheStudio, lanes: TheLanes, asked: schemas.Export) -> Response:
    """Answers with the file."""
    folder = Path(tempfile.mkdtemp(dir=studio.scratch))
    try:
        file = await lanes.exports(lambda: _write(studio, asked, folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Download(file, media_type=_TYPE, filename=file.name)


def _write(studio: Studio, asked: schemas.Export, folder: Path) -> Path:
    question, cuts, ids = asked.question, [], {}
    for moment in asked.moments:
        video = studio.shelf.video(moment.video)
        span = moment.start, moment.end, video.stream.seconds
        cuts.append(Cut(video.path, *span, moment.score, question.query, moment.said))
        ids[video.path] = video.id

    def curve(video: Path) -> Curve | None:
        is_asked = question.query or question.picture or question.frame_of
        return curve_of(studio, ids[video], question) if is_asked else None

    stem = safe_stem(question.query or "", "moments")
    out = folder if asked.format == CLIPS else folder / f"{stem}.{asked.format}"
    files = Export(str(out), asked.pad, asked.stream_copy).write(cuts, curve)
    if len(files) == 1:
        return files[0]
    with zipfile.ZipFile(together := folder / f"{stem}.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return together
