"""Routes that list and save relevance labels."""

from pathlib import Path

from fastapi import APIRouter

from vidspan.api.serving.app_state import Entry
from vidspan.api.serving.video_registry import ID_DIGITS
from vidspan.core.errors import printable
from vidspan.web import schemas
from vidspan.web.dependencies import State

router = APIRouter(prefix="/labels", tags=["labels"])


@router.get("")
def labels(state: State) -> schemas.Labels:
    """Lists all labels, with the command that trains on them."""
    command = printable(state.models.training_command(state.labels))
    listed = list(map(_label, state.labels.entries()))
    return schemas.Labels(file=printable(str(state.labels.file)), command=command, labels=listed)


@router.post("")
def judge(state: State, verdict: schemas.Verdict) -> schemas.Label:
    """Accepts, corrects or rejects a moment. It responds once the label is safely on disk."""
    given, span = None if verdict.verdict == "withdraw" else verdict.verdict, verdict.span
    return _label(state.label(verdict.video, verdict.query, span, given, verdict.instead_of))


def _label(entry: Entry) -> schemas.Label:
    return schemas.Label(
        video=entry.content[:ID_DIGITS],
        name=printable(Path(entry.video).name),
        query=entry.query,
        accepted=list(entry.accepted),
        rejected=list(entry.rejected),
        absent=entry.is_absent,
    )
