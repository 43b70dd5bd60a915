"""`vidspan index`, `status`, `forget` and `prune`."""

import itertools
import json
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from vidspan.cli import options
from vidspan.cli.tables import aligned, counted, file_size, say
from vidspan.core.errors import VidspanError, printable
from vidspan.core.times import clock

if TYPE_CHECKING:
    from vidspan.api.library import IndexSummary, Library

_STATUSES = {
    "changed": "changed since they were indexed",
    "deleted": "deleted; `vidspan prune` frees their space",
    "offline": "offline: on a drive that is unplugged, or in a folder that is missing",
    "skipped": "skipped as unusable",
}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--transcribe", is_flag=True, help="Transcribe the videos that have no subtitles.")
@click.option(
    "--transcriber", metavar="MODEL", help="The Whisper model to use.", show_default="whisper-base"
)
@options.read_text
@options.listen
@options.model
@options.encoder
@options.device
@options.quality
@options.ray
@click.option("--watch", is_flag=True, help="Keep indexing what changes, until Ctrl-C.")
@options.as_json
def index(
    paths: tuple[str, ...],
    transcribe: bool,
    transcriber: str | None,
    model: str | None,
    encoder: str | None,
    watch: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Encode videos and their subtitles ahead of time.

    Each PATH is a video or a folder. Only what is new or changed is encoded.
    """
    from vidspan.api.library import Library

    library = Library(model=model, encoder=encoder)
    settings["transcribe"] = transcriber or transcribe
    if watch:
        _watch(library, paths, settings, as_json)
        return
    done = library.index(paths, **settings)
    if done.skipped and not (done.encoded or done.recognised or done.unchanged):
        raise VidspanError(f"Nothing is indexed: {counted(len(done.skipped), 'file')} skipped.")
    _print_summary(done, as_json)


def _watch(
    library: "Library", paths: tuple[str, ...], settings: dict[str, Any], as_json: bool
) -> None:
    from vidspan.api.library import summarise, watcher_for

    passes = itertools.count()

    def show(snapshot: Any, stats: Any) -> None:
        done = summarise(stats, snapshot.scan)
        if next(passes) == 0:
            _print_summary(done, as_json)
            say("Watching for changes. Ctrl-C stops.")
        elif done.encoded or done.recognised or done.removed:
            _print_summary(done, as_json)

    watcher_for(library, paths, **settings).run(after_pass=show)


def _print_summary(done: "IndexSummary", as_json: bool) -> None:
    usable = done.encoded + done.recognised + done.unchanged
    counts = f"{done.encoded} encoded, {done.recognised} already stored, {done.unchanged} unchanged"
    summary = f"{counted(usable, 'video')}: {counts}."
    summary += f" {len(done.skipped)} skipped." * bool(done.skipped)
    summary += f" {done.removed} deleted." * bool(done.removed)
    if others := done.passed_over:
        kinds = ", ".join(
            f"{count} {suffix or 'with no suffix'}" for suffix, count in others.items()
        )
        say(printable(f"Passed over {counted(sum(others.values()), 'other file')}: {kinds}."))
    if done.bins:
        say(f"Passed over {counted(len(done.bins), 'recycle or snapshot folder')}.")
    print(json.dumps(asdict(done)) if as_json else summary, flush=True)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--files", "each", is_flag=True, help="List each file.")
@options.as_json
def status(paths: tuple[str, ...], each: bool, as_json: bool) -> None:
    """Show what is stored, and how large it is."""
    from vidspan.api.library import Library

    library = Library()
    videos, size = library.videos(paths or None), library.size()
    if as_json:
        listed = list(map(asdict, videos))
        print(json.dumps({"home": str(library.home), "size": size, "videos": listed}))
        return
    if each and videos:
        rows = [["status", "length", "lines", "stored", "video"]]
        for video in videos:
            name = f"{video.path}: {video.problem}" if video.problem else video.path
            figures = clock(video.duration), str(video.lines), file_size(video.size)
            rows.append([video.status, *figures, name])
        print(aligned(rows, str.ljust), end="\n\n")
    ready = [video for video in videos if video.status == "ready"]
    hours, speaking = sum(v.duration for v in ready) / 3600, sum(v.lines > 0 for v in ready)
    length = f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"
    print(f"{counted(len(ready), 'video')} ready, {length} in all, {speaking} with speech")
    for name, count in sorted(Counter(v.status for v in videos if v.status != "ready").items()):
        print(f"{count} {_STATUSES[name]}")
    print(printable(f"The whole library takes {file_size(size)} in {library.home}"))


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
def forget(paths: tuple[str, ...]) -> None:
    """Remove the stored data of some videos or folders.

    The videos themselves are not touched, and need not be there.
    """
    from vidspan.api.library import Library

    library = Library()
    before = library.size()
    if not (count := library.forget(paths)):
        raise VidspanError("Nothing is stored for that path. See `vidspan status --files`.")
    freed = file_size(max(before - library.size(), 0))
    say(f"Forgot {counted(count, 'video')}, which freed {freed}.")


@click.command()
def prune() -> None:
    """Remove the stored data of deleted and changed videos.

    Videos on a drive that is unplugged keep their features.
    """
    from vidspan.api.library import Library

    library = Library()
    before = library.size()
    library.prune()
    message = f"Freed {file_size(max(before - library.size(), 0))}."
    if offline := sum(video.status == "offline" for video in library.videos()):
        message += f" Kept {counted(offline, 'offline video')}; `vidspan forget` removes those."
    say(message)
