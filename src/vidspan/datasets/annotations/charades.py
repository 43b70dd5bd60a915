"""Charades-STA's own format: `VIDEO START END##sentence`."""

import csv
import io
from pathlib import Path

from vidspan.core.errors import BadValueError
from vidspan.core.text import read_text
from vidspan.datasets import fields
from vidspan.datasets.example import Example
from vidspan.datasets.text_files import at, numbered_lines


def read_charades(path: Path, text: str) -> list[Example]:
    durations = _durations(path.parent)
    examples: list[Example] = []
    for location, line in numbered_lines(text):
        with at(path, location):
            head, separator, sentence = line.partition("##")
            if not separator or len(head.split()) != 3:
                raise BadValueError("expected VIDEO START END##sentence. Fix or remove the line")
            video, *times = head.split()
            windows = fields.windows([times], "the start and end")
            query = fields.sentence(sentence, "the sentence")
            examples.append(Example(len(examples), query, video, durations.get(video), windows))
    return examples


def _durations(folder: Path) -> dict[str, float]:
    """Reads video durations from Charades' CSV files, if there are any in the folder."""
    durations = {}
    for path in sorted(folder.glob("Charades_v1_*.csv")):
        rows = csv.DictReader(io.StringIO(read_text(path)))
        for row in rows:
            with at(path, f"line {rows.line_num}"):
                length = fields.duration(fields.required(row, "length"), '"length"')
                durations[fields.required(row, "id")] = length
    return durations
