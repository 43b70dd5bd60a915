"""Verdicts on moments."""

from pathlib import Path

from fastapi import APIRouter

from vidspan.api.request import check_query
from vidspan.core.errors import VidspanError, printable
from vidspan.datasets.fields import tidy
from vidspan.library.labels import Entry
from vidspan.web import schemas
from vidspan.web.shelf import ID_DIGITS
from vidspan.web.working import TheStudio

router = APIRouter(prefix="/labels", tags=["labels"])
_IS_MATCH = {"accept": True, "reject": False, "withdraw": None}


@router.get("")
def labels(studio: TheStudio) -> schemas.Labels:
    """All labels, and how to train on them."""
    file, command = printable(str(studio.labels.file)), printable(studio.training_command())
    return schemas.Labels(
        file=file, command=command, labels=list(map(_label, studio.labels.entries()))
    )


@router.post("")
def judge(studio: TheStudio, verdict: schemas.Verdict) -> schemas.Label:
    """Accepts, corrects or rejects a moment. The answer comes once that is safely on disk."""
    check_query(verdict.query)
    video = studio.shelf.video(verdict.video)
    start, end = (round(min(time, video.stream.seconds), 6) for time in verdict.span)
    if start >= end:
        raise VidspanError("A moment starts within its video, and ends after it starts.")
    about = Entry(video.file.content, tidy(verdict.query), video.file.path, video.stream.seconds)
    is_match = _IS_MATCH[verdict.verdict]
    return _label(studio.labels.set(about, (start, end), is_match, verdict.instead_of))


def _label(entry: Entry) -> schemas.Label:
    return schemas.Label(
        video=entry.content[:ID_DIGITS],
        name=printable(Path(entry.video).name),
        query=entry.query,
        accepted=entry.accepted,
        rejected=entry.rejected,
    )
