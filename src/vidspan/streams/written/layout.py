"""Arranges the lines on a screen into passages, so that a phrase is found where it wraps."""

from vidspan.core.tracks import Box
from vidspan.streams.written.screen import TextLine, union

_MAX_LINES = 3  # of a passage
_MIN_COLUMN_RATIO = 1.5  # of height to width, from which RapidOCR too reads a line downwards
_MAX_GAP, _MAX_PITCH, _MAX_RATIO = 2.0, 1.9, 1.6  # across, down and between sizes, in line heights


def passages(lines: list[TextLine], aspect: float) -> dict[str, Box]:
    """Each line, and each with up to two that follow it, joined by line feeds."""
    columns = [line for line in lines if _is_column(line, aspect)]
    found = _passages([line for line in lines if line not in columns], aspect)
    # Columns are read from the right. Turned to the left, they are rows that are read downwards.
    turned = [
        TextLine(text, (top, 1 - right, bottom, 1 - left))
        for text, (left, top, right, bottom) in columns
    ]
    for text, (left, top, right, bottom) in _passages(turned, 1 / aspect).items():
        found[text] = 1 - bottom, left, 1 - top, right
    return found


def _is_column(line: TextLine, aspect: float) -> bool:
    width = (line.box[2] - line.box[0]) * aspect
    return len(line.text) > 1 and _height(line) >= _MIN_COLUMN_RATIO * width


def _passages(lines: list[TextLine], aspect: float) -> dict[str, Box]:
    rows = sorted(_rows(lines, aspect), key=lambda line: line.box[1])
    below = {row: next((other for other in rows if _is_below(other, row)), None) for row in rows}
    found = {}
    for row in rows:
        run = [row]
        while len(run) < _MAX_LINES and (following := below[run[-1]]):
            run.append(following)
        found[row.text] = row.box
        found["\n".join(line.text for line in run)] = union([line.box for line in run])
    return {text: box for text, box in found.items() if len(text) > 1 or not text.isascii()}


def _rows(lines: list[TextLine], aspect: float) -> list[TextLine]:
    """Joins the pieces that the detector makes of a line with wide spaces."""
    rows: list[TextLine] = []
    for line in sorted(lines, key=lambda line: line.box[0]):
        for number, row in enumerate(rows):
            height = min(_height(row), _height(line))
            is_level = abs(_middle(row) - _middle(line)) < height / 2
            if is_level and (line.box[0] - row.box[2]) * aspect < _MAX_GAP * height:
                rows[number] = TextLine(f"{row.text} {line.text}", union([row.box, line.box]))
                break
        else:
            rows.append(line)
    return rows


def _is_below(lower: TextLine, upper: TextLine) -> bool:
    smaller, larger = sorted((_height(lower), _height(upper)))
    is_aligned = lower.box[0] < upper.box[2] and upper.box[0] < lower.box[2]
    is_next = smaller / 2 < _middle(lower) - _middle(upper) < _MAX_PITCH * larger
    return is_aligned and is_next and larger < _MAX_RATIO * smaller


def _height(line: TextLine) -> float:
    return line.box[3] - line.box[1]


def _middle(line: TextLine) -> float:
    return (line.box[1] + line.box[3]) / 2
