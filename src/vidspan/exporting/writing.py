"""Writing exports atomically, in the format that the output path implies."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, get_args

from vidspan.core.errors import VidspanError, excerpt, needs_extra, warn
from vidspan.core.features import CurveOf
from vidspan.core.files import atomic_file, writing_to
from vidspan.core.limits import MAX_EDL_EVENTS, MAX_EXPORTED, MAX_SHEET_MOMENTS
from vidspan.core.progress import SILENT, Progress
from vidspan.exporting import edl, fcpxml, texts, xmeml
from vidspan.exporting.names import safe_stem, time_label
from vidspan.exporting.originals import Originals
from vidspan.exporting.selection import Cut, one_line, pieces_of
from vidspan.media.container import probe_duration
from vidspan.media.copy_formats import CopyFormat, copy_format
from vidspan.media.copying import write_copy
from vidspan.media.cutting import EncodeSettings, VideoSpan, write_cut

Format = Literal[
    "clips", "mp4", "otio", "edl", "xml", "fcpxml", "html", "vtt", "srt", "csv", "json", "png"
]
Editor = Literal["premiere", "resolve", "final-cut"]
CLIPS, FORMATS = "clips", get_args(Format)
_QUERY_LETTERS = 30  # in the name of a clip, from a batch of queries
_TEXTS = {"vtt": texts.as_vtt, "srt": texts.as_srt, "csv": texts.as_csv}
_TIMELINES = "edl", "xml", "fcpxml"
_MAX_MOMENTS = {
    "edl": (MAX_EDL_EVENTS, "An EDL"),
    "html": (MAX_SHEET_MOMENTS, "A review sheet"),
}
_LACKS_OTIO_WHEELS = sys.version_info >= (3, 14)
_Write = Callable[[Path], object]


@dataclass(frozen=True)
class Export:
    """An export request. It is validated on construction, so before any search."""

    out: str
    pad: float = 0.0  # seconds, on each side
    copy: bool = False
    overwrite: bool = False
    title: str = ""  # of a timeline or a sheet. The default is the query, if there is just one.
    notes: Sequence[str] = ()  # of the search, which JSON keeps
    editor: Editor | None = None  # that a timeline is for

    def __post_init__(self) -> None:
        if not self.out:
            raise VidspanError("The path to export to is empty. Give a file or a folder.")
        if not 0 <= self.pad < float("inf"):
            raise VidspanError(f"The padding is {self.pad:g} s. Give 0 or more.")
        if self.editor not in (None, *get_args(Editor)):
            editors = ", ".join(get_args(Editor))
            raise VidspanError(f"The editor is {excerpt(self.editor)}. Give one of {editors}.")
        if self.format not in FORMATS:
            raise VidspanError(
                f"{self.out}: there is no export as {excerpt(Path(self.out).suffix)}. Give a "
                f"folder for clips, or a file that ends in .{', .'.join(FORMATS[1:])}."
            )
        if self.format == "otio" and _LACKS_OTIO_WHEELS and not find_spec("opentimelineio"):
            raise VidspanError(
                f"{self.out}: the export extra leaves out OpenTimelineIO on Python 3.14 or later. "
                "Export .xml or .fcpxml, or build it with: pip install opentimelineio"
            )
        if self.format != CLIPS:
            self._check_free([Path(self.out)])
        elif os.path.lexists(self.out) and not os.path.isdir(self.out):  # noqa: PTH112
            raise VidspanError(f"{self.out}: this is a file. Give a folder for the clips.")

    @property
    def format(self) -> str:
        is_folder = self.out.endswith(("/", os.sep)) or os.path.isdir(self.out)  # noqa: PTH112
        return CLIPS if is_folder else Path(self.out).suffix[1:].lower() or CLIPS

    def check_count(self, count: int) -> None:
        if not count:
            raise VidspanError("There are no moments to export.")
        limit, what = _MAX_MOMENTS.get(self.format, (MAX_EXPORTED, "An export"))
        if count > limit:
            raise VidspanError(
                f"{what} holds {limit:,} moments at most, and these are {count:,}. "
                f"Export fewer{', or XML' * (limit < MAX_EXPORTED)}."
            )

    def write(
        self,
        cuts: Sequence[Cut],
        curve_of: CurveOf,
        progress: Progress = SILENT,
        note: Callable[[Path], None] = lambda temporary: None,
    ) -> list[Path]:
        """`note` is told of each temporary file, which a killed process would leave behind."""
        self.check_count(len(pieces_of(cuts) if self.format in _TIMELINES else cuts))
        videos = {cut.video for cut in pieces_of(cuts)}
        originals = Originals(() if self._is_plain_text else videos)
        stated_duration = cache(probe_duration)
        cuts = [self._padded(cut, stated_duration) for cut in cuts]
        files = self._files(cuts, curve_of, progress)
        self._check_free(files, videos)
        for number, target in enumerate(progress.each("Clips", list(files))):
            shown = pieces_of(cuts[number : number + 1] if self.format == CLIPS else cuts)
            with writing_to(target), atomic_file(target, overwrite=self.overwrite) as temporary:
                note(temporary)
                files[target](temporary)
                originals.check(cut.video for cut in shown)
        return list(files)

    @property
    def _is_plain_text(self) -> bool:
        """Whether nothing is read from the videos, so that they need not be there."""
        return self.format in (*_TEXTS, "json") and not self.pad

    def _padded(self, cut: Cut, stated_duration: Callable[[Path], float | None]) -> Cut:
        if cut.parts:  # where two of them meet, each reaches its file's end already
            pieces = [self._padded(piece, stated_duration) for piece in cut.pieces]
            parts = tuple(VideoSpan(p.video, p.start, p.end, p.duration) for p in pieces)
            return replace(self._padded(replace(cut, parts=()), stated_duration), parts=parts)
        if not 0 <= cut.start < cut.end < float("inf"):
            raise VidspanError(
                f"{cut.video}: no moment lasts from {cut.start:g} to {cut.end:g} s. Check them."
            )
        if self._is_plain_text:
            return cut
        claimed = stated_duration(cut.video)
        if cut.duration and cut.start >= cut.duration:
            raise VidspanError(f"{cut.video}: it ends before {cut.start:g} s. Check the times.")
        # A header may be wrong, so it limits only the padding.
        last = cut.duration or max(claimed or float("inf"), cut.end)
        start, end = max(cut.start - self.pad, 0.0), min(cut.end + self.pad, last)
        recorded = cut.recorded and cut.recorded - timedelta(seconds=round(cut.start - start, 3))
        return replace(cut, start=round(start, 6), end=round(end, 6), recorded=recorded)

    def _files(self, cuts: list[Cut], curve_of: CurveOf, progress: Progress) -> dict[Path, _Write]:
        out = Path(self.out)
        if self.format not in (CLIPS, "mp4"):
            return {out: lambda file: file.write_bytes(self._content(cuts, curve_of, progress))}
        if self.copy and any(cut.parts for cut in cuts):
            warn("A moment that crosses files is encoded again, as one clip cannot be copied.")
        copied = dict.fromkeys(cut.video for cut in cuts if self.copy)
        formats = {video: copy_format(video) for video in copied}
        if self.format == CLIPS:
            files: dict[Path, _Write] = {}
            for number, cut in enumerate(cuts, 1):
                choice = None if cut.parts else formats.get(cut.video)
                name = _clip_name(number, cut, len(cuts)) + (choice.suffix if choice else ".mp4")
                files[out / name] = partial(_write_video, cut.pieces, choice, progress)
            return files
        if (choice := formats.get(cuts[0].video)) and (cuts[1:] or choice.suffix != ".mp4"):
            raise VidspanError("--copy writes each moment in its source's format. Give a folder.")
        choice = None if cuts[0].parts else choice
        return {out: partial(_write_video, pieces_of(cuts), choice, progress)}

    def _content(self, cuts: list[Cut], curve_of: CurveOf, progress: Progress) -> bytes:
        if self.format == "json":
            return texts.as_json(cuts, self.notes)
        if self.format in _TEXTS:
            return _TEXTS[self.format](pieces_of(cuts))
        query = cuts[0].query if len({cut.query for cut in cuts}) == 1 else None
        title = one_line(self.title or query or Path(self.out).stem)
        if self.format == "edl":
            return edl.as_edl(pieces_of(cuts), title)
        if self.format == "xml":
            return xmeml.as_xml(pieces_of(cuts), title, self.editor)
        if self.format == "fcpxml":
            return fcpxml.as_fcpxml(pieces_of(cuts), title, for_resolve=self.editor == "resolve")
        if self.format == "html":
            from vidspan.exporting.sheets import as_sheet  # imports Pillow

            return as_sheet(cuts, title, progress)
        with needs_extra("export"):
            if self.format == "png":
                from vidspan.exporting.figure import as_png

                return as_png(cuts, curve_of)
            from vidspan.exporting.otio import as_otio

            return as_otio(pieces_of(cuts), title)

    def _check_free(self, targets: Iterable[Path], videos: Iterable[Path] = ()) -> None:
        for target in filter(os.path.lexists, targets):
            if not self.overwrite:
                raise VidspanError(f"{target}: this exists. Give another name, or --overwrite.")
            if target.exists() and any(v.exists() and target.samefile(v) for v in videos):
                raise VidspanError(f"{target}: this is the video itself. Give another name.")


def _clip_name(number: int, cut: Cut, count: int) -> str:
    rank = f"{number:0{max(len(str(count)), 2)}}"
    if cut.query and cut.is_of_a_batch:
        rank += f"-{safe_stem(cut.query[:_QUERY_LETTERS])}"
    return f"{rank}-{safe_stem(cut.video.stem)}-{time_label(cut.start)}"


def _write_video(cuts: list[Cut], copy: CopyFormat | None, progress: Progress, file: Path) -> None:
    with progress.task("Cutting", sum(cut.end - cut.start for cut in cuts)) as report:
        if copy:
            write_copy(cuts[0], copy, file, report)
        else:
            write_cut(cuts, file, EncodeSettings(), report)
