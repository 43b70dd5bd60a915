"""`vidspan find`."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

from vidspan.cli import options
from vidspan.core.errors import printable
from vidspan.core.moment import Moment


@click.command()
@click.argument("query")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.model
@options.encoder
@options.quality
@click.option("--top", default=5, show_default=True, help="The most moments to list.")
@click.option(
    "--min-score",
    type=float,
    help="Leave out moments that score less.",
    show_default="the model's own",
)
@options.as_json
def find(query: str, paths: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Find the moments that a sentence describes.

    QUERY says what is seen to happen, and each PATH is a video or a folder. Exits 0 if found, 1 if
    not, and 2 on an error.
    """
    from vidspan.api import finding

    moments = finding.find(query, paths, **settings)
    if as_json:
        print(json.dumps({"query": query, "moments": [asdict(moment) for moment in moments]}))
    elif moments:
        print(_table(moments))
    else:
        print("No match. To see the nearest moments anyway, add --min-score 0.", file=sys.stderr)
    if not moments:
        sys.exit(1)


def _table(moments: list[Moment]) -> str:
    width = len(_clock(max(moment.end for moment in moments)))
    lines = [f"{'start':>{width}}  {'end':>{width}}  score  video"]
    lines += [
        f"{_clock(moment.start):>{width}}  {_clock(moment.end):>{width}}  "
        f"{moment.score:5.2f}  {printable(moment.video)}"
        for moment in moments
    ]
    return "\n".join(lines)


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{hundredths / 100:05.2f}"
