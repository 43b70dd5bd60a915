"""`vidspan find`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from vidspan.cli.options import AsJson, EncoderName, Model
from vidspan.core.errors import printable
from vidspan.core.moment import Moment


def find(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What is seen to happen.")],
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Videos or folders.")],
    model: Model = None,
    encoder: EncoderName = None,
    top: Annotated[int, typer.Option(help="The most moments to list.")] = 5,
    min_score: Annotated[
        float | None,
        typer.Option(help="Leave out moments that score less.", show_default="the model's own"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the moments that a sentence describes. Exits 0 if found, 1 if not, 2 on an error."""
    from vidspan.api import finding

    moments = finding.find(query, paths, model=model, encoder=encoder, top=top, min_score=min_score)
    if as_json:
        print(json.dumps({"query": query, "moments": [asdict(moment) for moment in moments]}))
    elif moments:
        print(_table(moments))
    else:
        print("No match. To see the nearest moments anyway, add --min-score 0.", file=sys.stderr)
    if not moments:
        raise typer.Exit(1)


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
