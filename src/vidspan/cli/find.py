"""`vidspan find`."""

import os
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from vidspan.api.moment import Moment, Moments, notes_by_query, selection_of
from vidspan.cli import options
from vidspan.cli.export import export_options, take_exports, write_exports
from vidspan.cli.moments import print_alert, print_each, print_moments
from vidspan.cli.tables import say
from vidspan.core.errors import VidspanError, collecting_warnings, excerpt
from vidspan.core.progress import stderr_progress


@click.command(options_metavar="[OPTIONS] QUERY")
@click.argument("words", metavar="[PATH]...", nargs=-1)
@click.option(
    "--match",
    type=str.lower,
    metavar="[seen|said|written|heard|both|any]",
    default="seen",
    show_default=True,
    help="Search the frames, speech, text on screen or sounds. "
    "both is seen and said, and any is all that is stored.",
)
@click.option(
    "--image",
    metavar="FILE",
    multiple=True,
    help="Search with this image. A QUERY is then optional. Repeat it for several examples.",
)
@click.option("--at", type=options.time, help="With a video as --image: the time of its frame.")
@click.option(
    "--queries",
    type=options.PATH,
    metavar="FILE",
    help="Search with each line or row of this file, and give no QUERY.",
)
@click.option(
    "--not", "exclude", metavar="TEXT", multiple=True, help="Leave out what shows this. Repeatable."
)
@click.option("--then", metavar="TEXT", help="Only moments that this follows. A result spans both.")
@click.option(
    "--within",
    "then_within",
    type=options.time,
    help="With --then: the longest gap between the two.",
    show_default="60 s",
)
@click.option(
    "--zone",
    metavar="L,T,R,B",
    help="At a still camera: only what is within this box, in fractions of the frame.",
)
@click.option(
    "--moving",
    metavar="[left|right|up|down|closer|away]",
    help="At a still camera: only what moves this way.",
)
@click.option(
    "--labels", metavar="FILE", help="Follow and learn from the verdicts in it on this sentence."
)
@click.option("--watch", is_flag=True, help="Print each new moment once, as footage arrives.")
@options.verify
@options.verify_model
@options.stores
@options.model
@options.encoder
@options.device
@options.quality
@click.option("--top", default=5, show_default=True, help="The most moments to list.")
@click.option("--offset", default=0, help="Skip this many, for a later page.")
@click.option("--all", is_flag=True, help="List every match in every video, whatever --top is.")
@click.option(
    "--sort",
    type=click.Choice(["score", "time"], case_sensitive=False),
    default="score",
    show_default=True,
    help="time is the order of recording.",
)
@click.option(
    "--after", metavar="DATE", help='Only what was recorded from then on: "2024-05-31 14:30".'
)
@click.option("--before", metavar="DATE", help="Only what was recorded before then.")
@click.option("--camera", metavar="NAME", help="Only videos whose make and model contain this.")
@options.min_score
@click.option("--min-length", type=options.time, help="The shortest moment to give.")
@click.option("--max-length", type=options.time, help="The longest moment to give.")
@options.as_json
@export_options()
def find(words: tuple[str, ...], queries: Path | None, as_json: bool, **settings: Any) -> None:
    """Find the moments that a sentence describes.

    QUERY says what happens, and each PATH is a video or a folder. With no PATH, all that is
    indexed is searched. Exits 0 if found, 1 if not, and 2 on an error.
    """
    if settings["match"] == "seen" and not any(map(settings.get, ("model", "encoder", "image"))):
        from vidspan.api.preloading import preload_default_encoder

        preload_default_encoder()
    query: str | list[str] | None
    if queries:
        from vidspan.api.request import read_queries

        query, paths = read_queries(queries), list(words)
    else:
        query, paths = _query_and_paths(words, has_image=bool(settings["image"]))
    exports = take_exports(settings)
    if settings.pop("watch"):
        if exports or settings.pop("stores") or not paths:
            raise VidspanError("--watch needs a PATH, and takes neither --export nor --store.")
        _watch(query, paths, settings, as_json=as_json)
        return
    with collecting_warnings(warned := list[str]()):
        moments = _search(query, paths, settings)
    for note in moments.notes:
        if note not in warned:
            say(note)
    selection = selection_of(moments, stderr_progress())
    listed, is_later_page = defaultdict(list), settings["offset"] > 0
    for moment in moments:
        listed[moment.query].append(_as_row(moment, settings["match"]))
    if isinstance(query, list):
        results = [(text, listed[text]) for text in query]
        print_each(results, notes=notes_by_query(moments), as_json=as_json)
    else:
        print_moments(
            query,
            listed[query],
            notes=moments.notes,
            as_json=as_json,
            is_later_page=is_later_page,
            curve_of=selection.curve_of,
        )
    write_exports(exports, selection)


def _watch(
    query: str | list[str] | None, paths: list[str], settings: dict[str, Any], *, as_json: bool
) -> None:
    from vidspan.api import finding

    def show(moment: Moment) -> None:
        print_alert(moment.query, _as_row(moment, settings["match"]), as_json=as_json)

    source = click.get_current_context().get_parameter_source
    given = {k: v for k, v in settings.items() if source(k) != ParameterSource.DEFAULT}
    ready = partial(say, "Watching for new footage. Ctrl-C stops.")
    finding.watch(query, paths, show, on_ready=ready, **given)


def _search(query: str | list[str] | None, paths: list[str], settings: dict[str, Any]) -> Moments:
    stores = settings.pop("stores")
    if paths and not stores:
        from vidspan.api import finding

        return finding.find(query, paths, **settings)
    from vidspan.api.library import Library

    if settings.pop("quality"):
        remedy = "Leave out --store, or it" if stores else "Give one, or leave it out"
        raise VidspanError(f"--quality needs a PATH to encode. {remedy}.")
    library = Library(model=settings.pop("model"), encoder=settings.pop("encoder"), stores=stores)
    return library.search(query, within=paths or None, **settings)


def _as_row(moment: Moment, match: str) -> dict[str, Any]:
    keys = ["video", "start", "end", "score", "peak", "verified"]
    keys += ["matched", "said"] * (match != "seen")
    keys += ["written"] * (match in ("written", "any"))
    known = {
        "accepted": moment.accepted,
        "region": moment.region,
        "recorded": moment.recorded and moment.recorded.isoformat(),
        "camera": moment.camera,
        "copies": moment.copies,
        "parts": [part._asdict() for part in moment.parts],
    }
    return {key: getattr(moment, key) for key in keys} | {k: v for k, v in known.items() if v}


def _query_and_paths(words: tuple[str, ...], *, has_image: bool) -> tuple[str | None, list[str]]:
    if has_image:
        if not (words and _is_sentence(words[0], is_alone=len(words) == 1)):
            return None, list(words[1:] if words[:1] == ("",) else words)
        if " " not in words[0] or len(words) == 1:  # it might be a mistyped folder
            say(f"There is no file or folder {excerpt(words[0])}, so it is taken for the query.")
        return words[0], list(words[1:])
    if not words:
        raise click.MissingParameter(param_type="argument", param_hint="'QUERY'")
    query, *paths = words
    # A folder may well have a name like "dogs", so only what looks like a path is refused.
    if not paths and os.path.exists(query) and (Path(query).suffix or os.sep in query):  # noqa: PTH110
        raise VidspanError(f"The query {excerpt(query)} is a path. Put a sentence before it.")
    return query, paths


def _is_sentence(word: str, *, is_alone: bool) -> bool:
    """Beside an image, a word that looks like a path is one, so that a missing file is an error."""
    has_suffix = Path(word).suffix[1:].isalnum()
    if not word or os.path.exists(word) or os.sep in word or has_suffix:  # noqa: PTH110
        return False
    return " " in word or not is_alone
