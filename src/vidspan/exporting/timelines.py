"""OpenTimelineIO, and through it Final Cut Pro 7 XML, which Premiere and Resolve read."""

from collections.abc import Sequence
from typing import Any

import opentimelineio as otio
from opentimelineio import opentime, schema

from vidspan.core.errors import printable
from vidspan.exporting.conforming import Event, Media, events_of, timeline_start
from vidspan.exporting.selection import Cut

_MOST_SOUND_TRACKS = 16


def as_otio(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)
    tracks = [len(event.media.facts.tracks) for event in events]
    return _written(_timeline(events, title, tracks), "otio_json")


def as_xml(cuts: Sequence[Cut], title: str) -> bytes:
    """It has a sound track for each channel."""
    events = events_of(cuts)
    channels = [event.media.facts.channels for event in events]
    return _written(_timeline(events, title, channels), "fcp_xml")


def _written(timeline: Any, adapter: str) -> bytes:
    return str(otio.adapters.write_to_string(timeline, adapter)).encode()


def _timeline(events: Sequence[Event], title: str, sounds: Sequence[int]) -> Any:
    """`sounds` has the number of tracks on which each event is heard."""
    media = events[0].media
    start = timeline_start(media)
    sequence = {"timecode": _timecode(media), "media": {"video": {"format": _picture(media)}}}
    timeline = schema.Timeline(title, global_start_time=start, metadata={"fcp_xml": sequence})
    timeline.tracks.append(
        schema.Track("V1", [_clip(event, number, 0) for number, event in enumerate(events)])
    )
    for track in range(1, min(max(sounds), _MOST_SOUND_TRACKS) + 1):
        items = [
            _clip(event, number, track)
            if track <= heard
            else schema.Gap(duration=_range(event).duration)
            for number, (event, heard) in enumerate(zip(events, sounds, strict=True))
        ]
        timeline.tracks.append(schema.Track(f"A{track}", items, kind=schema.TrackKind.Audio))
    return timeline


def _clip(event: Event, number: int, track: int) -> Any:
    """Track 0 is the picture."""
    cut, media = event.cut, event.media
    streams: dict[str, Any] = {"video": _picture(media)}
    if channels := media.facts.channels:
        sound = {"depth": "16", "samplerate": str(media.facts.tracks[0].rate)}
        streams["audio"] = {"samplecharacteristics": sound, "channelcount": str(channels)}
    file = {
        "timecode": _timecode(media)
        | {"reel": {"name": printable(media.facts.reel) or media.reel}},
        "media": streams,
    }
    whole = _frames(media, media.first, media.frames)
    reference = schema.ExternalReference(cut.video.absolute().as_uri(), whole, {"fcp_xml": file})
    reference.name = cut.name
    item: dict[str, Any] = {"comments": {"mastercomment1": cut.caption}}
    if track:
        item["sourcetrack"] = {"mediatype": "audio", "trackindex": str(track)}
    # The number also keeps the XML writer from taking two equal clips for one.
    own = {"number": number + 1, "caption": cut.caption, "score": cut.score}
    metadata = {"vidspan": own, "cmx_3600": {"reel": media.reel}, "fcp_xml": item}
    return schema.Clip(cut.name, reference, _range(event), metadata)


def _picture(media: Media) -> dict[str, Any]:
    rate = {"timebase": str(round(media.rate)), "ntsc": str(media.rate.denominator > 1).upper()}
    size = {"width": str(media.facts.width), "height": str(media.facts.height)}
    return {"samplecharacteristics": {"rate": rate, **size, "pixelaspectratio": "square"}}


def _timecode(media: Media) -> dict[str, Any]:
    return {"displayformat": "DF" if media.drops_frames else "NDF"}


def _range(event: Event) -> Any:
    return _frames(event.media, event.start, event.length)


def _frames(media: Media, start: int, length: int) -> Any:
    return opentime.TimeRange(
        *(opentime.RationalTime(n, float(media.rate)) for n in (start, length))
    )
