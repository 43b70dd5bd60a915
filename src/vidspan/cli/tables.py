"""Formats numbers, tables and messages for the terminal."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from vidspan.core.errors import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def report_table(report: Mapping[str, Any]) -> str:
    """Formats the report that `evaluate --json` prints."""
    rows = [["", "score", "95% interval", "blind guess"]]
    for name, score in report["brief"].items():
        interval = _interval(report["interval"][name])
        rows.append([name, _number(score), interval, _number(report["blind"][name])])
    heading = ", ".join(f"{key}: {report[key]}" for key in ("protocol", "queries", "videos"))
    parts = [heading, aligned(rows)]
    if "search" in report:
        parts += search_tables(report["search"], report.get("search_difference"))
    return "\n\n".join(parts)


def search_tables(search: Mapping[str, Any], difference: Mapping[str, Any] | None) -> list[str]:
    """A heading, a table of all queries, and one for each kind."""
    parts = [f"as a search, queries: {search['queries']}, scenes: {search['scenes']}"]
    overall_gaps = difference["overall"] if difference else None
    parts.append(_estimates_table("all queries", search["overall"], overall_gaps))
    for kind, estimates in search["by_kind"].items():
        gaps = difference["by_kind"][kind] if difference else None
        parts.append(_estimates_table(f"kind: {kind}", estimates, gaps))
    if "event_f1" not in (difference or search)["overall"]:
        parts.append('Event F1 and refusals need "pred_matches" in each file, or --min-score.')
    return parts


def _estimates_table(
    title: str, estimates: Mapping[str, Any], gaps: Mapping[str, Any] | None
) -> str:
    header = [title, "score", "95% interval", "queries"]
    if gaps is not None:
        header += ["difference", "95% interval"]
    rows = [header]
    for name, estimate in estimates.items():
        if estimate["score"] is None:
            continue
        row = [name, _number(estimate["score"]), _interval(estimate["interval"])]
        row.append(str(estimate["queries"]))
        if gaps is not None:
            gap = gaps.get(name, {})
            row += [_number(gap.get("score")), _interval(gap.get("interval"))]
        rows.append(row)
    return aligned(rows)


def _interval(ends: Sequence[float] | None) -> str:
    return "-" if ends is None else " to ".join(f"{end:5.2f}" for end in ends)


def study_table(rows: Mapping[str, Mapping[str, Any]]) -> str:
    """Formats a row for each variation, or if there is only one, a row for each metric."""
    cells = {name: {k: _cell(**cell) for k, cell in row.items()} for name, row in rows.items()}
    metrics = list(next(iter(cells.values())))
    if len(cells) == 1:
        return aligned([[metric, text] for row in cells.values() for metric, text in row.items()])
    metrics = [name for name in metrics if not name.startswith(f"{metrics[0]}-")]  # categories
    body = [[name, *(row.get(metric, "-") for metric in metrics)] for name, row in cells.items()]
    return aligned([["", *metrics], *body], str.ljust)


def _cell(
    mean: float, spread: float | None, difference: float | None, interval: Sequence[float] | None
) -> str:
    text = f"{mean:5.1f}" + ("" if spread is None else f" ± {spread:.1f}")
    if difference is not None:
        text += f" {difference:+5.1f}"
    return text + (f" [{interval[0]:+.1f}, {interval[1]:+.1f}]" if interval else "")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def aligned(rows: list[list[str]], justify: Any = str.rjust) -> str:
    rows = [list(map(printable, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(justify, cells, widths)]).rstrip()
        for name, *cells in rows
    )


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def file_size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
