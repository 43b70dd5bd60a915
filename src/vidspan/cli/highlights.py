"""`vidspan highlights`."""

from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.export import export_options, take_exports, write_exports
from vidspan.cli.moments import print_moments
from vidspan.core.progress import on_standard_error


@click.command()
@click.argument("video", type=options.PATH)
@click.argument("query", required=False)
@click.option(
    "--length",
    default=30.0,
    show_default=True,
    metavar="SECONDS",
    help="The most that the parts last together.",
)
@options.model
@options.encoder
@options.quality
@options.min_score
@options.as_json
@export_options()
def highlights(
    video: Path, query: str | None, length: float, as_json: bool, **settings: Any
) -> None:
    """List the best parts of a video, in order of time.

    With a QUERY they are the parts that match it best. Without one they sum up the video. Exits as
    `find` does.
    """
    from vidspan.api.highlighting import find_highlights

    exports, progress = take_exports(settings), on_standard_error()
    spans, scores = find_highlights(video, query, length, progress=progress, **settings)
    rounded = [None] * len(spans) if scores is None else scores.round(4).tolist()
    moments: list[dict[str, Any]] = [
        {"video": str(video), "start": start, "end": end, "score": score}
        for (start, end), score in zip(spans.round(6).tolist(), rounded, strict=True)
    ]
    print_moments(query, moments, as_json=as_json)
    if exports:
        from vidspan.api.exporting import curves_for, with_durations
        from vidspan.exporting.selection import Cut

        cuts = [Cut(video, m["start"], m["end"], None, m["score"], query) for m in moments]
        curves = curves_for(
            cuts, settings["model"], progress, settings["encoder"], settings["quality"]
        )
        write_exports(exports, with_durations(cuts), curves)
