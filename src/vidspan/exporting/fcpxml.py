"""FCPXML 1.10, for Final Cut Pro. Times are exact fractions of a second."""

import math
from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from vidspan.core.errors import printable
from vidspan.core.timecode import Timecode
from vidspan.exporting.conforming import Event, Media, broadcast_rate, events_of, timeline_start
from vidspan.exporting.selection import Cut
from vidspan.exporting.xml_tree import document, node


def as_fcpxml(cuts: Sequence[Cut], title: str, *, for_resolve: bool) -> bytes:
    events = events_of(cuts, for_final_cut=not for_resolve)
    first, numbers = events[0].media, dict[Media, int]()
    start = position = timeline_start(first, rate := broadcast_rate(first.rate))
    resources, spine = node("resources", _format("format0", first, rate)), node("spine")
    for event in events:
        if (media := event.media) not in numbers:
            number = numbers[media] = len(numbers) + 1
            resources.extend([_format(f"format{number}", media, media.rate), _asset(media, number)])
        # Rounded down, as a clip that outlasts its media fails the import.
        length = max(math.floor(event.length * rate / media.rate), 1)
        spine.append(_clip(event, numbers[media], position, length))
        position += length
    sequence = node(
        "sequence",
        spine,
        format="format0",
        duration=_seconds(position.frame - start.frame, rate),
        tcStart=_seconds(start.frame, rate),
        tcFormat=_mode(start),
        audioLayout="stereo",
        audioRate="48k",
    )
    event_folder = node("event", node("project", sequence, name=title), name=title)
    return document(node("fcpxml", resources, node("library", event_folder), version="1.10"))


def _format(name: str, media: Media, rate: Fraction) -> Element:
    metadata = media.metadata
    pixel = Fraction(metadata.pixel_aspect).limit_denominator(1000)
    width, height = (metadata.width, metadata.height) if pixel == 1 else metadata.stored_size
    shape = {} if pixel == 1 else {"paspH": pixel.numerator, "paspV": pixel.denominator}
    duration = _seconds(1, rate)
    return node("format", id=name, frameDuration=duration, width=width, height=height, **shape)


def _asset(media: Media, number: int) -> Element:
    tracks, audio = media.metadata.tracks, {}
    if tracks:
        audio = {"hasAudio": 1, "audioSources": len(tracks), "audioRate": tracks[0].rate}
        audio["audioChannels"] = media.metadata.channels
    return node(
        "asset",
        node("media-rep", kind="original-media", src=media.path.as_uri()),
        id=f"asset{number}",
        name=printable(media.path.stem),
        start=_seconds(media.first.frame, media.rate),
        duration=_seconds(media.frames, media.rate),
        hasVideo=1,
        videoSources=1,
        format=f"format{number}",
        **audio,
    )


def _clip(event: Event, number: int, position: Timecode, length: int) -> Element:
    cut, media = event.cut, event.media
    start, frame = _seconds(media.first.frame + event.start, media.rate), _seconds(1, media.rate)
    marker = node("marker", start=start, duration=frame, value=cut.marker, note=cut.quote or None)
    return node(
        "asset-clip",
        # Or footage of a nearby rate would be played faster or slower to fit.
        node("conform-rate", scaleEnabled=0) if media.rate != position.rate else None,
        marker if cut.marker else None,
        ref=f"asset{number}",
        name=printable(media.path.stem),
        offset=_seconds(position.frame, position.rate),
        start=start,
        duration=_seconds(length, position.rate),
        format=f"format{number}",
        tcFormat=_mode(media.first),
    )


def _seconds(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s"


def _mode(timecode: Timecode) -> str:
    return "DF" if timecode.drops_frames else "NDF"
