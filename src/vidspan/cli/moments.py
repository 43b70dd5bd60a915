"""Moments as a table or as JSON."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from vidspan.cli.tables import clock
from vidspan.core.errors import printable


def print_moments(
    query: str | None,
    moments: Sequence[Mapping[str, Any]],
    *,
    as_json: bool,
    is_later_page: bool = False,
) -> None:
    """Ends the program with the status of no match, if there are none."""
    if as_json:
        print(json.dumps({"query": query, "moments": moments}))
    elif moments:
        print(_table(moments))
    elif is_later_page:
        print("No more matches.", file=sys.stderr)
    else:
        print("No match. To see the nearest moments anyway, add --min-score 0.", file=sys.stderr)
    if not moments:
        sys.exit(1)


def _table(moments: Sequence[Mapping[str, Any]]) -> str:
    width = len(clock(max(moment["end"] for moment in moments)))
    lines = [f"{'start':>{width}}  {'end':>{width}}  score  video"]
    for moment in moments:
        start, end = (clock(moment[side]).rjust(width) for side in ("start", "end"))
        score = "-" if moment["score"] is None else f"{moment['score']:.2f}"
        lines.append(f"{start}  {end}  {score:>5}  {printable(moment['video'])}")
        if matched := ", ".join(moment.get("matched", ())):
            said = f": {moment['said']}" if moment["said"] else ""
            lines.append(" " * (2 * width + 11) + printable(matched + said))
    return "\n".join(lines)
