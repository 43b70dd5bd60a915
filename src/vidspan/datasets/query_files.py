"""Reads a file of queries: one on each line, or a spreadsheet's column."""

import csv
import io
import re
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.core.text import read_text
from vidspan.datasets.annotations.spreadsheet import DELIMITERS, MAX_ROWS_ABOVE_HEADER, clean_cells
from vidspan.datasets.text_files import numbered_lines

_HEADING = re.compile(r"quer(y|ies)|(sentence|description|caption|text)s?", re.IGNORECASE)


def read_queries(path: Path) -> list[str]:
    """A table's column is found by its heading. Without one, it must be the only column."""
    text = read_text(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        try:
            queries = _column(path, text)
        except csv.Error as error:
            raise VidspanError(
                f"{path}: invalid CSV ({error}). Check its quotation marks."
            ) from None
    else:
        queries = [line for _, line in numbered_lines(text)]
    if not (queries := [" ".join(query.split()) for query in queries if query.strip()]):
        raise VidspanError(f"{path}: it has no queries. Write one on each line.")
    return queries


def _column(path: Path, text: str) -> list[str]:
    headed = [(found, delimiter) for delimiter in DELIMITERS if (found := _header(text, delimiter))]
    if not headed:
        return _only_column(path, text)
    (line, cells), delimiter = max(headed, key=lambda way: (len(way[0][1]), -way[0][0]))
    names = [cell.lower() for cell in cells]
    columns = [
        n for n, name in enumerate(names) if name.startswith("quer") and _HEADING.fullmatch(name)
    ]
    columns = columns or [n for n, name in enumerate(names) if _HEADING.fullmatch(name)]
    if len(columns) > 1:
        raise VidspanError(
            f'{path}: several columns could hold the queries. Name just one "query".'
        )
    rows = [row for row in _rows(text.split("\n", line + 1)[-1], delimiter) if row != cells]
    if any(any(row[len(cells) :]) for row in rows):
        raise VidspanError(
            f"{path}: a row has more cells than the header. "
            f"Put quotation marks round any query with {delimiter!r} in it."
        )
    return [row[columns[0]] for row in rows if len(row) > columns[0]]


def _header(text: str, delimiter: str) -> tuple[int, list[str]] | None:
    for number, line in enumerate(text.split("\n")[:MAX_ROWS_ABOVE_HEADER]):
        cells = clean_cells(next(csv.reader([line], delimiter=delimiter), []))
        if any(map(_HEADING.fullmatch, cells)):
            return number, cells
    return None


def _only_column(path: Path, text: str) -> list[str]:
    tables = [[[*filter(None, row)] for row in _rows(text, delimiter)] for delimiter in DELIMITERS]
    # A delimiter that most rows have is no punctuation. An unquoted comma is one in any row.
    is_wide = (2 * sum(len(row) > 1 for row in rows) > sum(map(bool, rows)) for rows in tables)
    if any(is_wide) or any(len(row) > 1 for row in tables[0]):
        raise VidspanError(
            f'{path}: it has several columns, and none is headed "query". '
            "Add that heading, or save one query on each line as a .txt file."
        )
    return [row[0].strip(DELIMITERS) for row in tables[0] if row]


def _rows(text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [clean_cells(row) for row in reader]
