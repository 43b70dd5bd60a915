"""`vidspan export`, and the options with which other commands export."""

import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vidspan.cli import options
from vidspan.cli.tables import counted
from vidspan.core.errors import VidspanError, printable
from vidspan.core.progress import on_standard_error

if TYPE_CHECKING:
    from vidspan.exporting.selection import CurveOf, Cut
    from vidspan.exporting.writing import Export

_Command = TypeVar("_Command", bound=Callable[..., Any])
_FORMATS = "A folder for clips, or .mp4 .otio .edl .xml .vtt .srt .csv .json .png. Repeatable."


def export_options(
    flag: str = "--export", *, required: bool = False
) -> Callable[[_Command], _Command]:
    def add(command: _Command) -> _Command:
        for option in (
            click.option("--overwrite", is_flag=True, help="Replace files that exist."),
            click.option("--copy", is_flag=True, help="Cut clips fast, from the key frame before."),
            click.option("--pad", type=options.TIME, default=0, help="Add this much on each side."),
            click.option(
                flag, "outs", metavar="PATH", multiple=True, required=required, help=_FORMATS
            ),
        ):
            command = option(command)
        return command

    return add


def take_exports(settings: dict[str, Any]) -> "list[Export]":
    """Takes those options out of a command's settings, and checks them."""
    outs, how = settings.pop("outs"), [settings.pop(name) for name in ("pad", "copy", "overwrite")]
    if not outs:
        if any(how):
            raise VidspanError("--pad, --copy and --overwrite need --export. Give it a path.")
        return []
    from vidspan.exporting.writing import Export

    return [Export(out, *how) for out in dict.fromkeys(outs)]


def write_exports(exports: "Sequence[Export]", cuts: "Sequence[Cut]", curve_of: "CurveOf") -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    for wanted in exports:
        files = wanted.write(cuts, curve_of, on_standard_error())
        what = f"{counted(len(files), 'clip')} to " if wanted.format == "clips" else ""
        print(printable(f"Wrote {what}{wanted.out}."), file=sys.stderr)


@click.command()
@click.argument("source")
@click.option(
    "--span",
    "spans",
    type=options.TIME,
    nargs=2,
    multiple=True,
    metavar="START END",
    help="A moment of the video that SOURCE is. Repeatable.",
)
@export_options("--out", required=True)
@click.option("--model", help="The model for a picture's curve.")
def export(
    source: str, spans: tuple[tuple[float, float], ...], model: str | None, **settings: Any
) -> None:
    """Write moments as clips, a reel, a timeline, subtitles, a table or a picture.

    SOURCE is what `find --json` printed (- for standard input), a file of labels, or a video with
    --span.
    """
    from vidspan.api import exporting, saved
    from vidspan.exporting.selection import Cut
    from vidspan.library.folders import VIDEO_SUFFIXES

    exports = take_exports(settings)
    if spans:
        cuts = [Cut(Path(source), *span) for span in spans]
    elif Path(source).suffix.lower() in VIDEO_SUFFIXES:
        raise VidspanError(f"{source}: this is a video. Give its moments with --span START END.")
    else:
        cuts = (
            saved.piped_moments(sys.stdin.buffer.read())
            if source == "-"
            else saved.read_moments(Path(source))
        )
    cuts = exporting.with_durations(cuts)
    write_exports(exports, cuts, exporting.curves_for(cuts, model, on_standard_error()))
