"""`vidspan highlights`."""

from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.export import export_options, take_exports, write_exports
from vidspan.cli.moments import print_moments
from vidspan.core.errors import collecting_warnings
from vidspan.core.progress import stderr_progress


@click.command()
@click.argument("video", type=options.PATH)
@click.argument("query", required=False)
@click.option(
    "--length", default=30.0, show_default=True, metavar="SECONDS", help="The maximum total length."
)
@options.model
@options.encoder
@options.device
@options.quality
@options.min_score
@options.as_json
@export_options()
def highlights(
    video: Path, query: str | None, length: float, as_json: bool, **settings: Any
) -> None:
    """List the best parts of a video, in time order.

    With a QUERY they are the parts that match it best. Without one they summarise it. Exits as
    `find` does.
    """
    from vidspan.api.highlighting import find_highlights

    exports = take_exports(settings)
    with collecting_warnings(notes := list[str]()):
        parts = find_highlights(video, query, length, progress=stderr_progress(), **settings)
    moments = [
        {"video": str(video), "start": c.start, "end": c.end, "score": c.score} for c in parts.cuts
    ]
    print_moments(query, moments, notes=notes, as_json=as_json)
    write_exports(exports, parts)
