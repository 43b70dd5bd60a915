"""Moments as subtitles, as a table and as JSON."""

import csv
import html
import io
import json
import re
from collections.abc import Iterable, Sequence

from vidspan.core.errors import VidspanError, printable
from vidspan.datasets.tables import is_formula
from vidspan.exporting.selection import Cut

# SRT has no escapes, so what would be taken for markup is replaced by lookalike characters.
_LOOKALIKES = str.maketrans("<>{}\\", "\u2039\u203a\uff5b\uff5d\uff3c")


def as_vtt(cuts: Sequence[Cut]) -> bytes:
    cues = [f"{_times(cut, '.')}\n{html.escape(_cue(cut), False)}\n" for cut in _in_order(cuts)]
    return "\n".join(["WEBVTT\n", *cues]).encode()


def as_srt(cuts: Sequence[Cut]) -> bytes:
    return "\n".join(
        f"{number}\n{_times(cut, ',')}\n{_cue(cut).translate(_LOOKALIKES)}\n"
        for number, cut in enumerate(_in_order(cuts), 1)
    ).encode()


def as_csv(cuts: Sequence[Cut]) -> bytes:
    """CSV that `vidspan train` reads as labels."""
    rows = ((str(c.video), c.query, c.start, c.end, c.score, c.said, c.written) for c in cuts)
    return table(["video", "query", "start", "end", "score", "said", "written"], rows)


def table(headings: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """CSV whose first column has paths. It has a BOM, or Excel misreads accents."""
    # Quoted, or a spreadsheet that splits cells at semicolons would find a formula after one.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    for path, *rest in rows:
        cells = (_cell(value) if isinstance(value, str) else value for value in rest)
        writer.writerow([_cell(str(path), "./"), *cells])
    return text.getvalue().encode("utf-8-sig")


def as_json(cuts: Sequence[Cut], notes: Sequence[str]) -> bytes:
    """The JSON of `find --json`. With several queries, each moment names its query."""
    queries, moments = {cut.query for cut in cuts}, []
    is_all_seen = all(cut.matched in ((), ("seen",)) for cut in cuts)
    for cut in cuts:
        moment = _span(cut) | {"score": cut.score}
        moment |= {} if cut.peak is None else {"peak": cut.peak, "verified": cut.verified}
        moment |= {"query": cut.query} if len(queries) > 1 else {}
        if not is_all_seen:
            moment |= {"matched": cut.matched, "said": cut.said}
        known = {
            "said": cut.said,
            "written": cut.written,
            "accepted": cut.accepted,
            "region": cut.region,
            "recorded": cut.recorded and cut.recorded.isoformat(),
            "camera": cut.camera,
            "copies": cut.copies,
            "parts": cut.parts and [_span(piece) for piece in cut.pieces],
        }
        moments.append(moment | {key: value for key, value in known.items() if value})
    query = queries.pop() if len(queries) == 1 else None
    return (
        json.dumps({"query": query, "moments": moments, "notes": notes}, indent=2) + "\n"
    ).encode()


def _span(cut: Cut) -> dict[str, object]:
    return {"video": str(cut.video), "start": cut.start, "end": cut.end}


def _cue(cut: Cut) -> str:
    """The caption, with word joiners in its times, which lenient parsers take for a new cue."""
    return re.sub(r":(?=\d+[.,]\d)", ":\u2060", cut.caption)


def _cell(text: str, escape: str = "'") -> str:
    plain = printable(" ".join(text.splitlines()))
    return escape * is_formula(plain) + plain


def _in_order(cuts: Sequence[Cut]) -> list[Cut]:
    if (count := len({cut.video for cut in cuts})) > 1:
        raise VidspanError(
            f"Subtitles are of one video, and these moments are of {count}. "
            "Search one video, or export a table or a timeline."
        )
    return sorted(cuts, key=lambda cut: (cut.start, cut.end))


def _times(cut: Cut, mark: str) -> str:
    def stamp(seconds: float) -> str:
        minutes, thousandths = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}".replace(".", mark)

    return f"{stamp(cut.start)} --> {stamp(cut.end)}"
