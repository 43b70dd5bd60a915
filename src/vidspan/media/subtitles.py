"""Reading subtitles, from a sidecar file or an embedded track."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
import pysubs2
from av.stream import Disposition
from charset_normalizer import from_bytes

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.features import Line
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_ANNOTATION_BYTES
from vidspan.media.container import open_video
from vidspan.media.sidecars import Sidecars

_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"]
_CODE_PAGES += ["cp932", "cp949", "cp950", "gb18030"]


def subtitles_of(video: Path, sidecars: list[Path] | None = None) -> list[Line]:
    """A video's subtitles in time order. An unreadable sidecar is skipped with a warning."""
    for sidecar in Sidecars().of(video) if sidecars is None else sidecars:
        try:
            return read_subtitles(sidecar)
        except VidspanError as error:
            warn(f"Skipped {error}")
    return _tidy(_embedded(video))


def read_subtitles(path: Path) -> list[Line]:
    if check_file(path).st_size > MAX_ANNOTATION_BYTES:
        raise VidspanError(f"{path}: this is too large to be subtitles.")
    try:
        text = re.sub(r"\r+\n|\r", "\n", _decode(path.read_bytes()))
        events = pysubs2.SSAFile.from_string(_only_cues(text))
    except (OSError, ValueError, pysubs2.Pysubs2Error) as error:
        raise VidspanError(
            f"{path}: cannot be read as subtitles ({reason(error)}). Save it as SRT."
        ) from error
    return _tidy(Line(e.start / 1000, e.end / 1000, e.plaintext) for e in events if e.is_text)


def _decode(content: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without BOM
    # Without the times, which would make every encoding look equally good.
    guesses = from_bytes(re.sub(rb"[\d:,.>\s-]{12,}", b" ", content), cp_isolation=_CODE_PAGES)
    best = guesses.best()
    tied = (g for g in guesses if best and not best < g)
    is_western = any(_CODE_PAGES[0] in guess.could_be_from_charset for guess in tied)
    return content.decode(_CODE_PAGES[0] if is_western or not best else best.encoding, "replace")


def _only_cues(text: str) -> str:
    """Strips WebVTT's notes, cue ids and word timestamps, which pysubs2 would read as text."""
    if not text.lstrip().startswith("WEBVTT"):
        return text
    cues = re.findall(r"^.*-->.*(?:\n.+)*", text, re.MULTILINE)
    return re.sub(r"<[\d:.]+>", "", "\n\n".join(["WEBVTT", *cues]))


def _embedded(path: Path) -> Iterator[Line]:
    with open_video(path) as video, suppress(av.FFmpegError):
        tracks = [t for t in video.container.streams.subtitles if t.codec_context is not None]
        tracks = [track for track in tracks if track.codec_context.codec.text_sub]
        for packet in video.packets(max(tracks, key=_preference)) if tracks else ():
            if packet.pts is not None:
                start = float(packet.pts * packet.time_base) - video.origin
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
        rows = [" ".join(row.split()) for row in html.unescape(text).splitlines() if row.strip()]
        new = [row for row in rows if row not in before or start > before_end + 0.05]
        if new and end > max(start, 0):
            tidy.append(Line(max(start, 0.0), end, " ".join(new)))
        before, before_end = rows, end
    return tidy
