"""OpenTimelineIO timelines."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from opentimelineio import adapters, opentime, schema

from vidspan.core.errors import printable
from vidspan.exporting.conforming import Event, events_of, timeline_start
from vidspan.exporting.selection import Cut


def as_otio(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)
    start = timeline_start(first := events[0].media, first.rate)
    timeline = schema.Timeline(title, global_start_time=_time(start.frame, start.rate))
    clips = [_clip(event, number) for number, event in enumerate(events, 1)]
    for clip, event in zip(clips, events, strict=True):
        if name := event.cut.marker:
            marked = opentime.TimeRange(clip.source_range.start_time, _time(1, event.media.rate))
            clip.markers.append(schema.Marker(name, marked, "YELLOW", comment=event.cut.quote))
    timeline.tracks.append(schema.Track("V1", clips))
    for track in range(1, max(len(event.media.metadata.tracks) for event in events) + 1):
        items = [
            _clip(event, number)
            if track <= len(event.media.metadata.tracks)
            else schema.Gap(duration=_time(event.length, event.media.rate))
            for number, event in enumerate(events, 1)
        ]
        timeline.tracks.append(schema.Track(f"A{track}", items, kind=schema.TrackKind.Audio))
    return str(adapters.write_to_string(timeline, "otio_json")).encode()


def _clip(event: Event, number: int) -> Any:
    cut, media = event.cut, event.media

    def frames(start: int, length: int) -> Any:
        times = media.first.frame + start, length
        return opentime.TimeRange(*(_time(time, media.rate) for time in times))

    # A plain path, as Resolve writes it. It is reported not to find a file:// URL.
    is_text = printable(path := str(media.path)) == path
    address = path if is_text else media.path.as_uri()
    reference = schema.ExternalReference(address, frames(0, media.frames))
    reference.name = cut.name
    metadata = {
        "vidspan": {"number": number, "caption": cut.caption, "score": cut.score},
        "cmx_3600": {"reel": media.reel},
        "Resolve_OTIO": {"Link Group ID": number},  # which ties the video to its audio
    }
    return schema.Clip(cut.name, reference, frames(event.start, event.length), metadata)


def _time(frames: int, rate: Fraction) -> Any:
    return opentime.RationalTime(frames, float(rate))
