"""Words a search's moments for clients."""

from vidspan.web.schemas import search as schemas
from vidspan.web.schemas.common import Video
from vidspan.web.state.app_state import AppState, Candidate, Part


def shown_moment(state: AppState, moment: Candidate) -> schemas.Moment:
    own, parts = moment.own_part, moment.parts
    time, camera = moment.video.recording.time_at(own.start), moment.video.recording.camera
    known = dict(_part(state, moment, own)) | {
        "parts": [_part(state, moment, part) for part in parts if parts[1:]],
        "region": moment.region,
        "score": round(moment.score, 4),
        "peak": moment.best_time,
        "verified": moment.is_verified,
        "accepted": moment.is_accepted,
        "recorded": time and time.isoformat(),
        "camera": camera or None,
        "copies": moment.video.copies,
    }
    return schemas.Moment.model_validate(vars(moment) | known)


def _part(state: AppState, moment: Candidate, part: Part) -> schemas.Part:
    track = moment.counted_from(part.video).track
    return schemas.Part(
        video=Video.of(state.videos.get(part.video.content, part.video.path)),
        start=part.start,
        end=part.end,
        outline=track.outline(part.start, part.end) if track else [],
    )
