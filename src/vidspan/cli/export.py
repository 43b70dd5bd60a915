"""`vidspan export`, and the options with which other commands export."""

import signal
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vidspan.cli import options
from vidspan.cli.tables import counted, say
from vidspan.core.errors import VidspanError
from vidspan.core.progress import stderr_progress

if TYPE_CHECKING:
    from vidspan.api.exporting import Export
    from vidspan.api.selection import Selection

_Command = TypeVar("_Command", bound=Callable[..., Any])
_FORMATS = (
    "A folder for clips, or .mp4 .xml .fcpxml .edl .otio .html .vtt .srt .csv .json .png. "
    "Repeatable."
)


def export_options(
    flag: str = "--export", *, required: bool = False
) -> Callable[[_Command], _Command]:
    def add(command: _Command) -> _Command:
        for option in (
            click.option("--overwrite", is_flag=True, help="Replace files that exist."),
            click.option(
                "--editor",
                type=click.Choice(["premiere", "resolve", "final-cut"], case_sensitive=False),
                help="The program that a timeline is for.",
            ),
            click.option("--copy", is_flag=True, help="Cut clips fast, from the last keyframe."),
            click.option("--pad", type=options.time, default=0, help="Add this much on each side."),
            click.option(
                flag, "outs", metavar="PATH", multiple=True, required=required, help=_FORMATS
            ),
        ):
            command = option(command)
        return command

    return add


def take_exports(settings: dict[str, Any]) -> "list[Export]":
    """Pops the export options from a command's settings, and validates them."""
    outs = settings.pop("outs")
    how = {name: settings.pop(name) for name in ("pad", "copy", "overwrite", "editor")}
    if not outs:
        if any(how.values()):
            raise VidspanError(
                "--pad, --copy, --editor and --overwrite need --export. Give it a path."
            )
        return []
    from vidspan.api.exporting import Export

    return [Export(out, **how) for out in dict.fromkeys(outs)]


def write_exports(exports: "Sequence[Export]", selection: "Selection") -> None:
    if exports and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    for target in exports:
        files = selection.write(target, stderr_progress())
        what = f"{counted(len(files), 'clip')} to " if target.format == "clips" else ""
        say(f"Wrote {what}{target.out}.")


@click.command()
@click.argument("source")
@click.option(
    "--span",
    "spans",
    type=options.time,
    nargs=2,
    multiple=True,
    metavar="START END",
    help="A moment, if SOURCE is a video. Repeatable.",
)
@export_options("--out", required=True)
@click.option("--model", help="The model for the saliency curve in a .png.")
def export(
    source: str, spans: tuple[tuple[float, float], ...], model: str | None, **settings: Any
) -> None:
    """Write moments as clips, a reel, a timeline, subtitles, a table or a figure.

    SOURCE is what `find --json` printed (- for standard input), a file of labels, or a video with
    --span.
    """
    from vidspan.api.saved import read_selection

    exports = take_exports(settings)
    write_exports(exports, read_selection(source, spans, model, stderr_progress()))
