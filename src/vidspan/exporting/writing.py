"""Writing exports atomically, in the format that the output path implies."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal, get_args

from vidspan.core.errors import VidspanError, excerpt, needs_extra, printable
from vidspan.core.features import CurveOf
from vidspan.core.files import atomic_file, writing_to
from vidspan.core.limits import MAX_EDL_EVENTS, MAX_EXPORTED
from vidspan.core.progress import SILENT, Progress
from vidspan.exporting import texts
from vidspan.exporting.names import safe_stem, time_label
from vidspan.exporting.selection import Cut
from vidspan.media.container import probe_duration
from vidspan.media.copy_formats import CopyFormat, copy_format
from vidspan.media.copying import write_copy
from vidspan.media.cutting import EncodeSettings, write_cut

Format = Literal["clips", "mp4", "otio", "edl", "xml", "vtt", "srt", "csv", "json", "png"]
CLIPS, FORMATS = "clips", get_args(Format)
_QUERY_LETTERS = 30  # in the name of a clip, from a batch of queries
_TEXTS = {"vtt": texts.as_vtt, "srt": texts.as_srt, "csv": texts.as_csv, "json": texts.as_json}
_Write = Callable[[Path], object]


@dataclass(frozen=True)
class Export:
    """An export request. It is validated on construction, so before any search."""

    out: str
    pad: float = 0.0  # seconds, on each side
    copy: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        if not self.out:
            raise VidspanError("The path to export to is empty. Give a file or a folder.")
        if not 0 <= self.pad < float("inf"):
            raise VidspanError(f"The padding is {self.pad:g} s. Give 0 or more.")
        if self.format not in FORMATS:
            raise VidspanError(
                f"{self.out}: there is no export as {excerpt(Path(self.out).suffix)}. Give a "
                f"folder for clips, or a file that ends in .{', .'.join(FORMATS[1:])}."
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
        if self.format == "edl" and count > MAX_EDL_EVENTS:
            raise VidspanError(
                f"An EDL holds {MAX_EDL_EVENTS} moments at most, and these are {count:,}. "
                "Export fewer, or XML."
            )
        if count > MAX_EXPORTED:
            raise VidspanError(f"{count:,} moments are over the limit of {MAX_EXPORTED:,}.")

    def write(
        self,
        cuts: Sequence[Cut],
        curve_of: CurveOf,
        progress: Progress = SILENT,
        note: Callable[[Path], None] = lambda temporary: None,
    ) -> list[Path]:
        """`note` is told of each temporary file, which a killed process would leave behind."""
        self.check_count(len(cuts))
        stated_duration = cache(probe_duration)
        cuts = [self._padded(cut, stated_duration) for cut in cuts]
        files = self._files(cuts, curve_of, progress)
        self._check_free(files, {cut.video for cut in cuts})
        for target in progress.each("Clips", list(files)):
            with writing_to(target), atomic_file(target, overwrite=self.overwrite) as temporary:
                note(temporary)
                files[target](temporary)
        return list(files)

    def _padded(self, cut: Cut, stated_duration: Callable[[Path], float | None]) -> Cut:
        if not 0 <= cut.start < cut.end < float("inf"):
            raise VidspanError(
                f"{cut.video}: no moment lasts from {cut.start:g} to {cut.end:g} s. Check them."
            )
        if self.format in _TEXTS and not self.pad:  # so the video need not be there
            return cut
        claimed = stated_duration(cut.video)
        if cut.duration and cut.start >= cut.duration:
            raise VidspanError(f"{cut.video}: it ends before {cut.start:g} s. Check the times.")
        # A header may be wrong, so it limits only the padding.
        last = cut.duration or max(claimed or float("inf"), cut.end)
        start, end = max(cut.start - self.pad, 0.0), min(cut.end + self.pad, last)
        return replace(cut, start=round(start, 6), end=round(end, 6))

    def _files(self, cuts: list[Cut], curve_of: CurveOf, progress: Progress) -> dict[Path, _Write]:
        out = Path(self.out)
        if self.format not in (CLIPS, "mp4"):
            return {out: lambda file: file.write_bytes(self._content(cuts, curve_of))}
        copied = dict.fromkeys(cut.video for cut in cuts if self.copy)
        formats = {video: copy_format(video) for video in copied}
        if self.format == CLIPS:
            files: dict[Path, _Write] = {}
            for number, cut in enumerate(cuts, 1):
                choice = formats.get(cut.video)
                name = _clip_name(number, cut, len(cuts)) + (choice.suffix if choice else ".mp4")
                files[out / name] = partial(_write_video, [cut], choice, progress)
            return files
        if (choice := formats.get(cuts[0].video)) and (cuts[1:] or choice.suffix != ".mp4"):
            raise VidspanError("--copy writes each moment in its source's format. Give a folder.")
        return {out: partial(_write_video, cuts, choice, progress)}

    def _content(self, cuts: list[Cut], curve_of: CurveOf) -> bytes:
        if self.format in _TEXTS:
            return _TEXTS[self.format](cuts)
        title = printable(" ".join((cuts[0].query or Path(self.out).stem).split()))
        with needs_extra("export"):
            if self.format == "png":
                from vidspan.exporting.figure import as_png

                return as_png(cuts, curve_of)
            from vidspan.exporting import edl, timelines

        writers = {"edl": edl.as_edl, "otio": timelines.as_otio, "xml": timelines.as_xml}
        return writers[self.format](cuts, title)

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
