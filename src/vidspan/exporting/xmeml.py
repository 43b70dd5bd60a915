"""Final Cut Pro 7 XML, which Premiere and Resolve read, laid out as Premiere writes it.

OpenTimelineIO's writer links no video to its audio, and gives a cut's duration for its media's.
"""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from vidspan.core.errors import printable, warn
from vidspan.core.timecode import Timecode
from vidspan.exporting.conforming import Event, Media, events_of, timeline_start
from vidspan.exporting.selection import Cut
from vidspan.exporting.xml_tree import document, leaves, node

_MAX_AUDIO_TRACKS = 16
# The format names each pixel shape. In standard definition, "anamorphic" then means 16:9.
_SD_PIXELS = {480: "NTSC-601", 486: "NTSC-601", 576: "PAL-601"}
_HD_SIZES = (960, 720), (1280, 1080), (1440, 1080)


def as_xml(cuts: Sequence[Cut], title: str, editor: str | None) -> bytes:
    events = events_of(cuts)
    first = events[0].media
    if editor is None and any(_motion(event.media, first) is not None for event in events):
        warn(
            "This timeline turns and scales its clips for Premiere. Resolve does that by itself, "
            "so for it give --editor resolve."
        )
    sequence = _Sequence(first, for_premiere=editor in (None, "premiere"))
    for number, event in enumerate(events, 1):
        sequence.add(event, number)
    video_track, *audio_tracks = sequence.tracks
    is_stereo = all(t.channels == 2 for event in events for t in event.media.metadata.tracks)
    for number, track in enumerate(audio_tracks if is_stereo else ()):  # each is half of a pair
        track.set("premiereTrackType", "Stereo")
        track.attrib |= {
            "currentExplodedTrackIndex": str(number % 2),
            "totalExplodedTrackCount": "2",
        }
        track.extend(leaves(outputchannelindex=number % 2 + 1))
    audio = node(
        "audio", *leaves(numOutputChannels=2), node("format", _audio(48000)), *audio_tracks
    )
    content = node(
        "sequence",
        *leaves(name=title, duration=sequence.duration),
        _rate(first.rate),
        _timecode(timeline_start(first, first.rate)),
        node("media", node("video", node("format", _picture(first)), video_track), audio),
        id="sequence-1",
    )
    return document(node("xmeml", content, version=4))


class _Sequence:
    def __init__(self, first: Media, *, for_premiere: bool) -> None:
        """It has the rate and the size of its `first` clip."""
        self.duration, self.tracks = 0, [node("track")]  # video, and then an audio channel each
        self._rate, self._files = first.rate, dict[Media, int]()
        self._first, self._for_premiere = first, for_premiere

    def add(self, event: Event, number: int) -> None:
        count = 1 + min(event.media.metadata.channels, _MAX_AUDIO_TRACKS)
        self.tracks += [node("track") for _ in range(count - len(self.tracks))]
        ids = [f"clipitem-{number}-{track}" for track in range(count)]
        links = [_link(ids[track], track, len(self.tracks[track]) + 1) for track in range(count)]
        for track in range(count):
            item = self._item(event, ids[track], track)
            item.extend(links if count > 1 else [])
            self.tracks[track].append(item)
        self.duration += event.at(self._rate)[1]

    def _item(self, event: Event, name: str, track: int) -> Element:
        # Premiere counts a clip's frames at the sequence's rate, whatever rate the clip states.
        # Stating that rate gives the same times to a program that goes by the clip's.
        cut, media, (start, length) = event.cut, event.media, event.at(self._rate)
        is_new, number = (
            media not in self._files,
            self._files.setdefault(media, len(self._files) + 1),
        )
        duration = max(round(media.frames * self._rate / media.rate), start + length)
        about = leaves(name=cut.marker, comment=cut.quote, **{"in": start, "out": -1})
        return node(
            "clipitem",
            *leaves(masterclipid=f"masterclip-{number}", name=cut.name, enabled=True),
            *leaves(duration=duration),
            _rate(self._rate),
            *leaves(start=self.duration, end=self.duration + length),
            *leaves(**{"in": start, "out": start + length}),
            node("file", *_file(media, self._for_premiere) if is_new else (), id=f"file-{number}"),
            _motion(media, self._first) if self._for_premiere and not track else None,
            node("sourcetrack", *leaves(mediatype="audio", trackindex=track)) if track else None,
            node("marker", *about) if cut.marker and not track else None,
            node("comments", *leaves(mastercomment1=cut.caption)),
            id=name,
        )


def _link(name: str, track: int, position: int) -> Element:
    kind, group = ("audio", {"groupindex": (track + 1) // 2}) if track else ("video", {})
    about = leaves(linkclipref=name, mediatype=kind, trackindex=track or 1, clipindex=position)
    return node("link", *about, *leaves(**group))


def _motion(media: Media, first: Media) -> Element | None:
    """Turns a clip upright and fits it into the frame, as Premiere does neither to one from XML."""
    own, frame = media.metadata, first.metadata
    scale = round(100 * min(frame.width / own.width, frame.height / own.height), 3)
    if scale == 100 and not own.rotation:
        return None

    def parameter(name: str, value: float, least: int, most: int) -> Element:
        about = leaves(parameterid=name.lower(), name=name, valuemin=least, valuemax=most)
        return node("parameter", *about, *leaves(value=f"{value:g}"), authoringApp="PremierePro")

    effect = node(
        "effect",
        *leaves(name="Basic Motion", effectid="basic", effectcategory="motion"),
        *leaves(effecttype="motion", mediatype="video"),
        parameter("Scale", scale, least=0, most=1000),
        parameter("Rotation", own.rotation, least=-8640, most=8640),
    )
    return node("filter", effect)


def _file(media: Media, for_premiere: bool) -> list[Element]:
    metadata, first = media.metadata, media.first
    if metadata.timecode_rate:  # or an editor would read its frames at the wrong rate
        first = first.relabelled(metadata.timecode_rate, first.drops_frames)
    timecode = _timecode(first)
    timecode.append(node("reel", *leaves(name=printable(metadata.reel) or media.reel)))
    streams = node("media", node("video", _picture(media, as_stored=for_premiere)))
    if channels := metadata.channels:
        streams.append(
            node("audio", _audio(metadata.tracks[0].rate), *leaves(channelcount=channels))
        )
    if _pixels(media) is None:
        warn(f"{media.path}: XML has no name for the shape of its pixels. Set it in the editor.")
    names = leaves(name=printable(media.path.name), pathurl=media.path.as_uri())
    return [*names, _rate(media.rate), *leaves(duration=media.frames), timecode, streams]


def _picture(media: Media, *, as_stored: bool = False) -> Element:
    metadata, pixels = media.metadata, _pixels(media) or "square"
    is_upright = pixels == "square" and not (as_stored and metadata.rotation)
    width, height = (metadata.width, metadata.height) if is_upright else metadata.stored_size
    is_wide = pixels in _SD_PIXELS.values() and width * metadata.pixel_aspect / height > 1.55
    shape = leaves(width=width, height=height, anamorphic=is_wide, pixelaspectratio=pixels)
    return node("samplecharacteristics", _rate(media.rate), *shape)


def _pixels(media: Media) -> str | None:
    width, height = size = media.metadata.stored_size
    if abs(media.metadata.pixel_aspect - 1) < 0.01:
        return "square"
    if size in _HD_SIZES:
        return f"HD-({width}x{height})"
    return _SD_PIXELS.get(height) if width in (704, 720) else None


def _audio(rate: int) -> Element:
    return node("samplecharacteristics", *leaves(depth=16, samplerate=rate))


def _timecode(timecode: Timecode) -> Element:
    mode = "DF" if timecode.drops_frames else "NDF"
    about = leaves(string=timecode, frame=timecode.frame, displayformat=mode)
    return node("timecode", _rate(timecode.rate), *about)


def _rate(rate: Fraction) -> Element:
    return node("rate", *leaves(timebase=round(rate), ntsc=rate.denominator > 1))
