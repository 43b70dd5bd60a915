"""Chooses and reads a video's subtitles, from a sidecar file or an embedded track."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av
import pysubs2
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream

from vidspan.core.errors import VidspanError, reason, some_of, warn
from vidspan.core.features import Line
from vidspan.core.text import read_text
from vidspan.core.times import clock
from vidspan.media.container import open_video
from vidspan.media.metadata import VideoMetadata, read_metadata
from vidspan.media.subtitles import closed_captions
from vidspan.media.subtitles.cues import has_cues, parse_cues
from vidspan.media.subtitles.sidecars import READABLE, Sidecar, Sidecars

_UNTIMED_SECONDS = 2.0  # how long a cue lasts that does not end after it starts
_MAX_WORD_GAP = 0.5  # seconds
_LONGEST_SILENT_OPENING = 1800.0  # seconds; cues that start later count from the timecode
_READINGS, _DIGIT_SHARE = 4, 0.25  # a cue with this many numbers and digits is a camera's data

Report = Callable[[str], None]


def subtitles_of(
    video: Path,
    sidecars: Sequence[Sidecar] | None = None,
    duration: float | None = None,
    report: Report = warn,
) -> list[Line]:
    """A video's subtitles in time order. It reports each file that is not read whole."""
    sidecars = Sidecars().of(video) if sidecars is None else sidecars
    certain = [sidecar.path for sidecar in sidecars if sidecar.is_certain]
    metadata = read_metadata(video) if certain else None
    for number, path in enumerate(certain, 1):
        assert metadata
        try:
            lines = read_subtitles(path, float(metadata.rate), report)
            lines = _on_video_time(path, lines, metadata, duration or metadata.duration, report)
        except VidspanError as error:
            report(f"Skipped {error}")
            continue
        if others := [other.name for other in certain[number:]]:
            report(f"{path}: a video has one subtitle file searched, so not {some_of(others)}.")
        return lines
    for path in (sidecar.path for sidecar in sidecars if not sidecar.is_certain):
        report(
            f"Skipped {path}: by its name, it may belong to another video. "
            f"If not, rename it {video.stem}{path.suffix}."
        )
    return _embedded(video, report)


def read_subtitles(path: Path, frame_rate: float = 25.0, report: Report = warn) -> list[Line]:
    """Reads a file of spoken lines. `frame_rate` is for times that count frames."""
    if path.suffix.lower() not in READABLE:
        raise VidspanError(f"{path}: this kind of subtitle file is not read. Save it as SRT.")
    text, problems = read_text(path, report), list[tuple[int, str]]()
    cues = list(parse_cues(text, frame_rate, problems) if has_cues(text) else _events(path, text))
    if _is_telemetry(cues):
        raise VidspanError(f"{path}: it holds a camera's data, not speech.")
    if problems:
        more = f" {len(problems) - 1} more cues have faults too." * (len(problems) > 1)
        report(f"{path}, line {problems[0][0]}: {problems[0][1]}.{more}")
    if not (lines := _tidy(cues)):
        raise VidspanError(f"{path}: it has no cue with both times and text.")
    return lines


def _events(path: Path, text: str) -> list[Line]:
    """Parses ASS, TTML and SAMI."""
    try:
        events = pysubs2.SSAFile.from_string(text)
    except pysubs2.FormatAutodetectionError:
        raise VidspanError(f"{path}: it has no times such as 0:01:02,500 --> 0:01:04.") from None
    except Exception as error:  # its parsers raise whatever they run into
        raise VidspanError(
            f"{path}: cannot be read as subtitles ({reason(error)}). Save it as SRT."
        ) from error
    return [Line(e.start / 1000, e.end / 1000, e.plaintext) for e in events if e.is_text]


def _is_telemetry(cues: Sequence[Line]) -> bool:
    """Whether the cues are what drones and cameras write: positions, exposures and dates."""

    def is_data(text: str) -> bool:
        is_numeric = sum(map(str.isdigit, text)) >= _DIGIT_SHARE * sum(map(str.isalnum, text))
        return is_numeric and len(re.findall(r"\d+", text)) >= _READINGS

    sample = cues[:: len(cues) // 100 + 1]
    return len(sample) > 1 and sum(is_data(cue.text) for cue in sample) > 0.9 * len(sample)


def _on_video_time(
    path: Path, lines: list[Line], video: VideoMetadata, duration: float | None, report: Report
) -> list[Line]:
    """Subtracts the video's timecode from cues that count from it, as editing programs' do."""
    duration, offset = duration or float("inf"), _timecode_seconds(video)
    shifted = [Line(max(a - offset, 0), b - offset, text) for a, b, text in lines if b > offset]
    fits, fits_shifted = (sum(line.start < duration for line in way) for way in (lines, shifted))
    if fits_shifted > fits or (fits_shifted == fits > 0 and offset > _LONGEST_SILENT_OPENING):
        fits, kept = fits_shifted, shifted
    else:
        kept = lines
    if not fits:
        raise VidspanError(
            f"{path}: its cues start at {clock(lines[0].start)}, after the video's end at "
            f"{clock(duration)}. Export it with times that count from the video's start."
        )
    if fits < len(lines):
        report(f"{path}: {len(lines) - fits} of {len(lines)} cues lie outside the video's time.")
    return kept[:fits]


def _timecode_seconds(video: VideoMetadata) -> float:
    """The timecode at the player's 0:00, or 0 without one."""
    if len(fields := re.findall(r"\d+", video.timecode)) != 4:
        return 0.0
    hours, minutes, seconds, frames = map(int, fields)
    return 3600 * hours + 60 * minutes + seconds + frames / float(video.rate) - video.first_time


def _embedded(path: Path, report: Report) -> list[Line]:
    with open_video(path) as video:
        tracks = video.container.streams.subtitles
        texts = [t for t in tracks if t.codec_context and t.codec_context.codec.text_sub]
        if tracks and not texts:
            report(f"{path}: its subtitle track is not text, so it is not searched.")
        if not texts:
            return _tidy(closed_captions.captions_in(video))
        packets = video.packets(track := max(texts, key=_preference))
        is_caption_data = track.codec_context.name == closed_captions.CODEC
        cues = list((_captions if is_caption_data else _decoded)(packets, video.origin))
    if _is_telemetry(cues):
        report(f"{path}: its subtitle track holds a camera's data, not speech.")
        return []
    return _tidy(cues)


def _captions(packets: Iterable["av.Packet[SubtitleStream]"], origin: float) -> Iterator[Line]:
    with suppress(av.FFmpegError):
        timed = (
            (float(p.pts * p.time_base) - origin, bytes(p)) for p in packets if p.pts is not None
        )
        yield from closed_captions.decode_captions(timed)


def _decoded(packets: Iterable["av.Packet[SubtitleStream]"], origin: float) -> Iterator[Line]:
    with suppress(av.FFmpegError):
        for packet in packets:
            if packet.pts is not None:
                start = float(packet.pts * packet.time_base) - origin
                end = start + float((packet.duration or 0) * packet.time_base)
                with suppress(av.FFmpegError):
                    for shown in packet.decode():
                        text = getattr(shown, "dialogue", b"").decode(errors="replace")
                        yield Line(start, end, text)


def _preference(track: av.stream.Stream) -> tuple[bool, bool, bool]:
    """Sort key for subtitle tracks. A forced track has only the few foreign-language lines."""
    is_complete = not track.disposition & Disposition.forced
    return is_complete, track.language == "eng", bool(track.disposition & Disposition.default)


def _tidy(lines: Iterable[Line]) -> list[Line]:
    """Sorts and cleans lines, dropping the rows that rolling captions repeat."""
    tidy: list[Line] = []
    before, before_end = list[str](), 0.0
    for start, end, text in sorted(lines):
        end = end if end > start else start + _UNTIMED_SECONDS
        rows = [" ".join(row.split()) for row in html.unescape(text).splitlines() if row.strip()]
        new = [row for row in rows if row not in before or start > before_end + 0.05]
        # Captions that highlight each word in turn repeat their whole line for it.
        if tidy and rows and rows == before and start <= before_end + _MAX_WORD_GAP:
            tidy[-1] = tidy[-1]._replace(end=max(tidy[-1].end, end))
        elif new and end > 0:
            tidy.append(Line(max(start, 0.0), end, " ".join(new)))
        before, before_end = rows, end
    return tidy
