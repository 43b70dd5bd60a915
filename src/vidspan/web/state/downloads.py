"""Exports that clients download."""

import shutil
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from vidspan.core.features import CurveOf
from vidspan.exporting.names import safe_stem
from vidspan.exporting.selection import Cut
from vidspan.exporting.writing import CLIPS, Editor, Export, Format
from vidspan.library.scratch import Scratch
from vidspan.media.cutting import VideoSpan
from vidspan.web.state.jobs import Job

__all__ = ["Cut", "Editor", "Format", "VideoSpan", "write_download"]


def write_download(
    job: Job,
    cuts: list[Cut],
    curve_of: CurveOf,
    scratch: Scratch,
    *,
    title: str,
    format: Format,
    pad: float,
    copy: bool,
    editor: Editor | None,
) -> Path:
    """Exports to a folder that lasts as long as the job, and returns the one file to send."""
    folder, stem = Path(tempfile.mkdtemp(dir=scratch.folder)), safe_stem(title, "moments")
    job.clean_up = partial(shutil.rmtree, folder, ignore_errors=True)
    out = folder if format == CLIPS else folder / f"{stem}.{format}"
    files = Export(str(out), pad, copy, title=title, editor=editor).write(cuts, curve_of, job)
    if len(files) == 1:
        return files[0]
    with zipfile.ZipFile(zipped := folder / f"{stem}.zip", "w") as archive:
        for file in job.each("Packing", files):
            archive.write(file, file.name)
            file.unlink()
    return zipped
