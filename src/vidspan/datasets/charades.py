"""Charades-STA's own format: `VIDEO START END##sentence`."""

import csv
import io
from pathlib import Path

from vidspan.datasets import fields
from vidspan.datasets.example import Example
from vidspan.datasets.text_files import BadValueError, at, numbered_lines, read_text


def read_charades(path: Path, text: str) -> list[Example]:
    durations = _durations(path.parent)
    examples: list[Example] = []
    for place, line in numbered_lines(text):
        with at(path, place):
            head, separator, sentence = line.partition("##")
            if not separator or len(head.split()) != 3:
                raise BadValueError("expected VIDEO START END##sentence. Mend or remove the line")
            video, *times = head.split()
            windows = fields.windows([times], "the start and end")
            query = fields.text(sentence, "the sentence")
            examples.append(Example(len(examples), query, video, durations.get(video), windows))
    return examples


def _durations(folder: Path) -> dict[str, float]:
    """The lengths are only in Charades' own CSV files, which are used if they lie alongside."""
    durations = {}
    for path in sorted(folder.glob("Charades_v1_*.csv")):
        rows = csv.DictReader(io.StringIO(read_text(path)))
        for row in rows:
            with at(path, f"line {rows.line_num}"):
                length = fields.duration(fields.required(row, "length"), '"length"')
                durations[fields.required(row, "id")] = length
    return durations
