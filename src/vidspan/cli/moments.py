"""Prints moments as a table or as JSON."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from vidspan.cli.timeline import timeline
from vidspan.core.errors import printable
from vidspan.core.features import CurveOf
from vidspan.core.times import clock


def print_moments(
    query: str | None,
    moments: Sequence[Mapping[str, Any]],
    *,
    notes: Sequence[str],
    as_json: bool,
    is_later_page: bool = False,
    curve_of: CurveOf | None = None,
) -> None:
    """Prints the moments, and exits with status 1 if there are none."""
    if as_json:
        print(json.dumps({"query": query, "moments": moments, "notes": notes}))
    elif moments:
        print(_table(moments, cache(curve_of) if curve_of and sys.stdout.isatty() else None))
    elif is_later_page:
        print("No more matches.", file=sys.stderr)
    else:
        print("No match. To see the nearest moments anyway, add --min-score 0.", file=sys.stderr)
    if not moments:
        sys.exit(1)


def print_each(
    results: Sequence[tuple[str, Sequence[Mapping[str, Any]]]],
    *,
    notes: Mapping[str | None, Sequence[str]],
    as_json: bool,
) -> None:
    """Prints each query's moments, and exits with status 1 if no query has any."""
    for number, (query, moments) in enumerate(results):
        if as_json:
            print(json.dumps({"query": query, "moments": moments, "notes": notes[query]}))
        else:
            table = _table(moments, None) if moments else "No match."
            print("\n" * bool(number) + printable(query), table, sep="\n")
    if not any(moments for _, moments in results):
        sys.exit(1)


def print_alert(query: str | None, moment: Mapping[str, Any], *, as_json: bool) -> None:
    """Prints one moment at once, and on one line, as a program may be reading."""
    if as_json:
        print(json.dumps({"query": query, **moment}), flush=True)
        return
    time = moment.get("recorded", "").replace("T", " ")
    span = clock(moment["start"]), clock(moment["end"]), f"{moment['score']:.2f}", moment["video"]
    print(printable("  ".join(filter(None, (*span, time, query)))), flush=True)


def _table(moments: Sequence[Mapping[str, Any]], curve_of: CurveOf | None) -> str:
    width = len(clock(max(moment["end"] for moment in moments)))
    lines = [f"{'start':>{width}}  {'end':>{width}}  score  video"]
    for moment in moments:
        start, end = (clock(moment[side]).rjust(width) for side in ("start", "end"))
        score = "-" if moment["score"] is None else f"{moment['score']:.2f}"
        lines.append(f"{start}  {end}  {score:>5}  {printable(moment['video'])}")
        indent = " " * (2 * width + 11)
        if curve := curve_of and curve_of(Path(moment["video"])):
            line = timeline(curve, moment["start"], moment["end"])
            lines.append(f"{indent}{line} {clock(curve.edges[-1])[:-3]}")
        time = re.sub(r"\.\d+", "", moment.get("recorded", "")).replace("T", " ")
        if recording := ", ".join(filter(None, (time, moment.get("camera")))):
            lines.append(indent + printable(recording))
        if parts := moment.get("parts"):
            first, last = parts[0], parts[-1]
            ends = (
                f"{first['video']} {clock(first['start'])} to {last['video']} {clock(last['end'])}"
            )
            lines.append(indent + printable(f"across {len(parts)} files, from {ends}"))
        if copies := moment.get("copies"):
            lines.append(indent + printable(f"also in {', '.join(copies)}"))
        if region := moment.get("region"):
            left, top, right, bottom = (f"{side:.0%}" for side in region)
            lines.append(f"{indent}{left} to {right} across, {top} to {bottom} down")
        lines += [indent + mark for mark in ("accepted", "verified") if moment.get(mark)]
        if matched := ", ".join(moment.get("matched", ())):
            quotes = " | ".join(filter(None, (moment["said"], moment.get("written"))))
            lines.append(indent + printable(f"{matched}: {quotes}" if quotes else matched))
    return "\n".join(lines)
