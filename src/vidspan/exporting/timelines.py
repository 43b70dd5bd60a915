"""Export to OpenTimelineIO and to Final Cut Pro 7 XML, which Premiere and Resolve read."""

from collections.abc import Sequence
from typing import Any

import opentimelineio as otio
from opentimelineio import opentime, schema

from vidspan.core.errors import printable
from vidspan.exporting.conforming import Event, Media, events_of, timeline_start
from vidspan.exporting.selection import Cut

_MAX_AUDIO_TRACKS = 16


def as_otio(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)
    return _write(events, title, [len(e.media.metadata.tracks) for e in events], "otio_json")


def as_xml(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)  # this format has one audio track per channel
    return _write(events, title, [e.media.metadata.channels for e in events], "fcp_xml")


def _write(events: Sequence[Event], title: str, audio_tracks: Sequence[int], adapter: str) -> bytes:
    """Serialises a timeline. `audio_tracks` is each event's number of audio tracks."""
    media = events[0].media
    start = timeline_start(media)
    sequence = {"timecode": _timecode(media), "media": {"video": {"format": _video_format(media)}}}
    timeline = schema.Timeline(title, global_start_time=start, metadata={"fcp_xml": sequence})
    clips = [_clip(event, number, 0) for number, event in enumerate(events)]
    timeline.tracks.append(schema.Track("V1", clips))
    for track in range(1, min(max(audio_tracks), _MAX_AUDIO_TRACKS) + 1):
        items = [
            _clip(event, number, track)
            if track <= count
            else schema.Gap(duration=_range(event).duration)
            for number, (event, count) in enumerate(zip(events, audio_tracks, strict=True))
        ]
        timeline.tracks.append(schema.Track(f"A{track}", items, kind=schema.TrackKind.Audio))
    return str(otio.adapters.write_to_string(timeline, adapter)).encode()


def _clip(event: Event, number: int, track: int) -> Any:
    """Builds an event's clip for one track. Track 0 is the video."""
    cut, media = event.cut, event.media
    streams: dict[str, Any] = {"video": _video_format(media)}
    if channels := media.metadata.channels:
        audio = {"depth": "16", "samplerate": str(media.metadata.tracks[0].rate)}
        streams["audio"] = {"samplecharacteristics": audio, "channelcount": str(channels)}
    reel = {"name": printable(media.metadata.reel) or media.reel}
    file = {"timecode": _timecode(media) | {"reel": reel}, "media": streams}
    url, available = cut.video.absolute().as_uri(), _time_range(media, media.first, media.frames)
    reference = schema.ExternalReference(url, available, {"fcp_xml": file})
    reference.name = cut.name
    item: dict[str, Any] = {"comments": {"mastercomment1": cut.caption}}
    if track:
        item["sourcetrack"] = {"mediatype": "audio", "trackindex": str(track)}
    # The number also keeps the XML writer from taking two equal clips for one.
    moment = {"number": number + 1, "caption": cut.caption, "score": cut.score}
    metadata = {"vidspan": moment, "cmx_3600": {"reel": media.reel}, "fcp_xml": item}
    return schema.Clip(cut.name, reference, _range(event), metadata)


def _video_format(media: Media) -> dict[str, Any]:
    rate = {"timebase": str(round(media.rate)), "ntsc": str(media.rate.denominator > 1).upper()}
    size = {"width": str(media.metadata.width), "height": str(media.metadata.height)}
    return {"samplecharacteristics": {"rate": rate, **size, "pixelaspectratio": "square"}}


def _timecode(media: Media) -> dict[str, Any]:
    return {"displayformat": "DF" if media.drops_frames else "NDF"}


def _range(event: Event) -> Any:
    return _time_range(event.media, event.start, event.length)


def _time_range(media: Media, start: int, length: int) -> Any:
    times = (opentime.RationalTime(frames, float(media.rate)) for frames in (start, length))
    return opentime.TimeRange(*times)
