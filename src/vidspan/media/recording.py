"""Reads the time and camera of a recording from a video's tags."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VideoError
from vidspan.core.recording import Recording
from vidspan.media.chapters import earlier_chapters
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.metadata import read_metadata

_LOCAL_TIMES = "com.apple.quicktime.creationdate", "date"  # with an offset, if they have one
_CLOCK_TIMES = "creation_time", "modification_date"  # FFmpeg ends these with Z, rightly or not
_MAKES = "com.apple.quicktime.make", "com.android.manufacturer", "make", "company_name"
_MODELS = "com.apple.quicktime.model", "com.android.model", "model", "product_name"
_BRANDS = re.compile(r"GoPro|DJI")  # these name themselves only in a track's handler
_YEARS = range(1971, 2200)  # an unset clock gives 1904 or 1970


class _Stated(NamedTuple):
    """What a file's own tags say."""

    started: datetime | None
    camera: str
    duration: float  # seconds
    pixels: int
    caveat: str


def read_recording(path: Path) -> Recording:
    own = _stated(path)
    started = own.started
    if started and (earlier := earlier_chapters(path)):
        started += _time_before(path, started, earlier)
    return Recording(started.isoformat() if started else "", own.camera, own.pixels, own.caveat)


def _stated(path: Path) -> _Stated:
    with open_video(path) as video:
        owners = video.stream, video.container
        tags = {key.lower(): text.strip() for o in owners for key, text in o.metadata.items()}
        is_matroska = video.container.format.name.startswith("matroska")
        duration = video.header_duration or 0.0
        pixels, caveat = video.stream.width * video.stream.height, _caveat(video)
    camera = _camera(tags)
    started = _started(tags, duration, is_utc=is_matroska or camera.startswith("DJI"))
    return _Stated(started, camera, duration, pixels, caveat)


def _caveat(video: OpenVideo) -> str:
    if others := video.other_tracks:
        return (
            f"only one of its {len(others) + 1} video tracks is searched. Save another as a file "
            f"of its own: ffmpeg -i FILE -map 0:{others[0].index} -c copy other.mkv"
        )
    if not video.states_its_rate:
        return (
            f"it states no frame rate, so its times assume {video.rate} frames a second. "
            "Give it its true rate: ffmpeg -r RATE -i FILE -c copy timed.mp4"
        )
    return ""


def _time_before(path: Path, stated: datetime, earlier: list[Path]) -> timedelta:
    """How long after the time that it states a later chapter starts."""
    try:
        others = [_stated(chapter) for chapter in earlier]
    except VideoError:  # one has been deleted, or is yet to be copied
        return _timecode_after(path, stated)
    return timedelta(seconds=sum(one.duration for one in others if one.started == stated))


def _timecode_after(path: Path, stated: datetime) -> timedelta:
    """A GoPro's timecode is the time of day of the first frame."""
    with suppress(ValueError):
        clock = datetime.strptime(read_metadata(path).timecode[:8], "%H:%M:%S").time()
        lead = datetime.combine(stated, clock, stated.tzinfo) - stated
        if (lead := lead % timedelta(days=1)) < timedelta(hours=12):  # or else it is before
            return lead
    return timedelta()


def _started(tags: dict[str, str], duration: float, *, is_utc: bool) -> datetime | None:
    if local := _first_time(tags, _LOCAL_TIMES):
        return local
    if (time := _first_time(tags, _CLOCK_TIMES)) is None:
        return None
    if any(key.startswith("com.android.") for key in tags):  # it writes UTC, as it stops recording
        time -= timedelta(seconds=round(duration))
        with suppress(ValueError):
            offset = datetime.strptime(tags.get("com.samsung.android.utc_offset", ""), "%z")
            time = time.astimezone(offset.tzinfo)
        return time
    # Most cameras know no zone, and write what their clock shows.
    return time if is_utc else time.replace(tzinfo=None)


def _first_time(tags: dict[str, str], names: tuple[str, ...]) -> datetime | None:
    for text in (tags.get(name, "") for name in names):
        with suppress(ValueError):  # a bare date is that of a release, not of a recording
            if ":" in text and (time := datetime.fromisoformat(text)).year in _YEARS:
                return time
    return None


def _camera(tags: dict[str, str]) -> str:
    make, model = (next(filter(None, map(tags.get, names)), "") for names in (_MAKES, _MODELS))
    if make == "FFmpeg":  # which signs the MXF files that it writes
        return ""
    if not model and tags.get("encoder", "").startswith("DJI"):
        model = tags["encoder"]
    if not make and (brand := _BRANDS.search(tags.get("handler_name", ""))):
        make = brand[0]
    return model if model.casefold().startswith(make.casefold()) else f"{make} {model}".strip()
