"""`vidspan find`."""

from dataclasses import asdict
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.moments import print_moments


@click.command()
@click.argument("query")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.model
@options.encoder
@options.quality
@click.option("--top", default=5, show_default=True, help="The most moments to list.")
@options.min_score
@options.as_json
def find(query: str, paths: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Find the moments that a sentence describes.

    QUERY says what is seen to happen, and each PATH is a video or a folder. Exits 0 if found, 1 if
    not, and 2 on an error.
    """
    from vidspan.api import finding

    moments = finding.find(query, paths, **settings)
    print_moments(query, [asdict(moment) for moment in moments], as_json=as_json)
