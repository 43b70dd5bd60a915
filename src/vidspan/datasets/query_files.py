"""Reads a file of queries: one on each line, or a spreadsheet's column."""

import re
from contextlib import suppress
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.core.text import read_text
from vidspan.datasets.tables import DELIMITERS, Table, find_table, read_rows
from vidspan.datasets.text_files import is_fence, numbered_lines

_QUERY = re.compile(r"quer(y|ies)", re.IGNORECASE)
_HEADING = re.compile(rf"{_QUERY.pattern}|(sentence|description|caption|text)s?", re.IGNORECASE)
_MARKDOWN = re.compile(r"^(#+\s.*|[-*+]\s|\d+[.)]\s)")  # a heading, or the mark of a list's item


def read_queries(path: Path) -> list[str]:
    """A table's column is found by its heading. Without one, it must be the only column."""
    text, suffix = read_text(path), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        table = _headed_table(path, text)
        queries = _column(table) if table else _only_column(path, text)
    else:
        queries = [line for _, line in numbered_lines(text) if not is_fence(line)]
    if suffix == ".md":
        queries = [_MARKDOWN.sub("", query) for query in queries]
    if not (queries := [" ".join(query.split()) for query in queries if query.strip()]):
        raise VidspanError(f"{path}: it has no queries. Write one on each line.")
    return queries


def _headed_table(path: Path, text: str) -> Table | None:
    table = find_table(path, text, lambda cells: any(map(_HEADING.fullmatch, cells)))
    if table is None or len(table.headings) > 1 or _QUERY.fullmatch(table.headings[0]):
        return table
    # A word such as "text" that stands alone below other lines is one more query.
    above = text.split("\n")[: table.header_line - 1]
    return None if "".join(above).strip() else table


def _column(table: Table) -> list[str]:
    named, likely = (
        [number for number, heading in enumerate(table.headings) if pattern.fullmatch(heading)]
        for pattern in (_QUERY, _HEADING)
    )
    column, *others = named or likely
    if others:
        raise VidspanError(
            f'{table.path}: several columns could hold the queries. Name just one "query".'
        )
    return [cells[column] for _, cells in table.rows()]


def _only_column(path: Path, text: str) -> list[str]:
    def filled_rows(delimiter: str) -> list[list[str]]:
        return [[*filter(None, cells)] for _, cells in read_rows(path, text, delimiter)]

    is_wide = False
    for delimiter in DELIMITERS:  # one that most rows have is no punctuation
        with suppress(VidspanError):
            rows = filled_rows(delimiter)
            is_wide |= 2 * sum(len(row) > 1 for row in rows) > len(rows)
    rows = [] if is_wide else filled_rows(",")
    if is_wide or any(len(row) > 1 for row in rows):
        raise VidspanError(
            f'{path}: it has several columns, and none is headed "query". '
            "Add that heading, or save one query on each line as a .txt file."
        )
    return [row[0].strip(DELIMITERS) for row in rows]
