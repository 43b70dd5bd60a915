"""`vidspan find`."""

import os
from pathlib import Path
from typing import Any

import click

from vidspan.api.moment import remarks_on, selection_of
from vidspan.cli import options
from vidspan.cli.export import export_options, take_exports, write_exports
from vidspan.cli.moments import print_moments
from vidspan.cli.tables import say
from vidspan.core.errors import VidspanError, excerpt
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
@click.option("--image", metavar="FILE", help="Search with this image, and give no QUERY.")
@click.option("--at", type=options.time, help="With a video as --image: the time of its frame.")
@options.model
@options.encoder
@options.quality
@click.option("--top", default=5, show_default=True, help="The most moments to list.")
@click.option("--offset", default=0, help="Skip this many, for a later page.")
@options.min_score
@click.option("--min-length", type=options.time, help="The shortest moment to give.")
@click.option("--max-length", type=options.time, help="The longest moment to give.")
@options.as_json
@export_options()
def find(words: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Find the moments that a sentence describes.

    QUERY says what happens, and each PATH is a video or a folder. With no PATH, all that is
    indexed is searched. Exits 0 if found, 1 if not, and 2 on an error.
    """
    query, paths = _query_and_paths(words, has_image=settings["image"] is not None)
    exports = take_exports(settings)
    if paths:
        from vidspan.api import finding

        moments = finding.find(query, paths, **settings)
    else:
        from vidspan.api.library import Library

        if settings.pop("quality"):
            raise VidspanError("--quality needs a PATH to encode. Give one, or leave it out.")
        library = Library(model=settings.pop("model"), encoder=settings.pop("encoder"))
        moments = library.search(query, **settings)
    for remark in remarks_on(moments):
        say(remark)
    selection = selection_of(moments, stderr_progress())
    keys = ["video", "start", "end", "score"] + ["matched", "said"] * (settings["match"] != "seen")
    keys += ["written"] * (settings["match"] in ("written", "any"))
    listed = [{key: getattr(moment, key) for key in keys} for moment in moments]
    for row, moment in zip(listed, moments, strict=True):
        row |= {"region": moment.region} if moment.region else {}
    curve_of, is_later_page = selection.curve_of, settings["offset"] > 0
    print_moments(query, listed, as_json=as_json, is_later_page=is_later_page, curve_of=curve_of)
    write_exports(exports, selection)


def _query_and_paths(words: tuple[str, ...], *, has_image: bool) -> tuple[str | None, list[str]]:
    if has_image:
        if len(words) > 1 and " " in words[0] and not os.path.exists(words[0]):  # noqa: PTH110
            raise VidspanError(f"An image is a query by itself. Leave out {excerpt(words[0])}.")
        return None, list(words[1:] if words[:1] == ("",) else words)
    if not words:
        raise click.MissingParameter(param_type="argument", param_hint="'QUERY'")
    query, *paths = words
    # A folder may well have a name like "dogs", so only what looks like a path is refused.
    if not paths and os.path.exists(query) and (Path(query).suffix or os.sep in query):  # noqa: PTH110
        raise VidspanError(f"The query {excerpt(query)} is a path. Put a sentence before it.")
    return query, paths
