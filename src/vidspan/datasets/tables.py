"""Reads CSV and TSV tables, as spreadsheets and labelling tools save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from vidspan.core.errors import BadValueError, excerpt
from vidspan.datasets.text_files import at, is_fence

DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_MAX_HEADER_LENGTH = 10_000
# What a spreadsheet would run as a formula, also after the quote marks that prevent it.
_FORMULA = re.compile(r"[\s']*[-=+@\uff1d\uff0b\uff0d\uff20]")

Row = tuple[str, list[str]]  # where it is, and its cells


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    delimiter: str
    header_line: int  # counted from 1
    headings: list[str]

    def rows(self) -> Iterator[Row]:
        """Those below the header that are not blank, each with a cell for every heading."""
        width = len(self.headings)
        for location, cells in read_rows(self.path, self.text, self.delimiter, self.header_line):
            with at(self.path, location):
                if any(cells[width:]):
                    raise BadValueError(
                        f"the row has more cells than the header's {width}. Put quotation marks "
                        f"around any value with {excerpt(self.delimiter)} in it"
                    )
            if cells != self.headings:  # as in files that were joined
                yield location, (cells + [""] * width)[:width]

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """As `rows`, with the cells by their `heading_key`."""
        names = list(map(heading_key, self.headings))
        return ((where, dict(zip(names, cells, strict=True))) for where, cells in self.rows())


def find_table(path: Path, text: str, is_header: Callable[[list[str]], object]) -> Table | None:
    """Its header is the first line that passes, split by the delimiter that gives most cells."""
    for number, line in enumerate(islice(io.StringIO(text), _MAX_ROWS_ABOVE_HEADER), 1):
        tables = [Table(path, text, mark, number, _split(line, mark)) for mark in DELIMITERS]
        with at(path, f"line {number}"):
            if passing := [table for table in tables if is_header(table.headings)]:
                return max(passing, key=lambda table: len(table.headings))
    return None


def read_rows(path: Path, text: str, delimiter: str, skipped: int = 0) -> Iterator[Row]:
    """Yields the rows that are not blank, after so many `skipped` lines."""
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        location = f"line {skipped + reader.line_num + 1}"
        with at(path, location):
            try:
                cells = next(reader, None)
            except csv.Error as error:
                raise BadValueError(f"invalid CSV ({error}). Check its quotation marks") from None
        if cells is None:
            return
        if any(cells := [_plain(cell) for cell in cells]) and not is_fence("".join(cells)):
            yield location, cells


def is_formula(cell: str) -> bool:
    """Whether it must be written after a quote mark, which reading takes off again."""
    return _FORMULA.match(cell) is not None


def _split(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line[:_MAX_HEADER_LENGTH]], delimiter=delimiter, skipinitialspace=True)
    return [_plain(cell) for cell in next(reader, [])]


def heading_key(heading: str) -> str:
    """In lower case, and with plain forms for full-width brackets and no-break spaces."""
    return unicodedata.normalize("NFKC", heading).lower()


def _plain(cell: str) -> str:
    """Strips a cell, and unwraps ="007" and '-1, which keep a spreadsheet from changing text."""
    text = re.sub(r'^="(.*)"$', r"\1", cell.strip().strip("\ufeff\u200b"))
    return text.removeprefix("'") if is_formula(text) else text
