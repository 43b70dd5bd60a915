"""`vidspan.export`."""

import os
from collections.abc import Iterable
from pathlib import Path

from vidspan.api.moment import Moment, selection_of
from vidspan.core.progress import stderr_progress
from vidspan.exporting.writing import Editor, Export
from vidspan.library.files.paths import PathLike

__all__ = ["Editor", "Export", "export"]


def export(
    moments: Moment | Iterable[Moment],
    out: PathLike,
    *,
    pad: float = 0.0,
    copy: bool = False,
    overwrite: bool = False,
    editor: Editor | None = None,
    progress: bool = True,
) -> list[Path]:
    """Writes moments to files, and returns their paths.

    Args:
        moments: Results of `find`, or moments that you built.
        out: A folder, for a clip of each. Or a file, whose suffix is its format: .mp4 for one reel
            of them all, .xml, .fcpxml, .edl or .otio for a timeline, .html for a review sheet,
            .vtt, .srt, .csv, .json or .png.
        pad: Seconds to add before and after each.
        copy: Cuts clips without re-encoding. They start at the previous keyframe.
        overwrite: Whether files that exist may be replaced.
        editor: The program that a timeline is for: "premiere", "resolve" or "final-cut". By
            default XML is for Premiere, and FCPXML for Final Cut Pro.
        progress: Whether to show progress on standard error.
    """
    target = Export(os.fspath(out), pad=pad, copy=copy, overwrite=overwrite, editor=editor)
    shown = stderr_progress(progress)
    listed = [moments] if isinstance(moments, Moment) else moments
    return selection_of(listed, shown).write(target, shown)
