"""`vidspan extract`."""

from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.tables import counted, say
from vidspan.core.progress import stderr_progress
from vidspan.core.quality import DEFAULT_QUALITY


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="The output folder.")
@options.encoder
@options.device
@click.option("--sound", metavar="MODEL", help="Also encode audio, as with openai/whisper-tiny.")
@options.quality_option(default=DEFAULT_QUALITY.value, show_default=True)
@options.ray
def extract(paths: tuple[str, ...], out: Path, **settings: Any) -> None:
    """Write videos' features as files.

    Each PATH is a video or a folder. `train` and `predict` can read the files in place of the
    videos.
    """
    from vidspan.api import extracting

    count = extracting.extract(paths, out, progress=stderr_progress(), **settings)
    say(f"Wrote the features of {counted(count, 'video')} to {out}.")
