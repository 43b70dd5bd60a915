"""The format of the web UI's labels file. `docs/reference/annotations.md` describes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from vidspan.core.errors import BadValueError, warn
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.core.spans import as_spans
from vidspan.datasets import fields
from vidspan.datasets.example import Example
from vidspan.datasets.fields import Record

FORMAT_VERSION, VERSION_KEY = 2, "vidspan_labels"
_ACCEPTED, _REJECTED = "relevant_windows", "rejected_windows"
_ABSENT, _COMPLETE, _REPLACES = "absent", "no_others", "replaces"
_OWN_KEYS = {"query", "vid", "duration", "sha256", _ACCEPTED, _REJECTED}
_OWN_KEYS |= {_ABSENT, _COMPLETE, _REPLACES}
Span = tuple[float, float]
Key = tuple[str, str]  # a video's fingerprint, and a query


@dataclass(frozen=True, slots=True)
class Entry:
    """The labels of one query in one video."""

    content: str  # the video's fingerprint, which finds it after a move
    query: str
    video: str
    duration: float
    accepted: tuple[Span, ...] = ()
    rejected: tuple[Span, ...] = ()
    is_absent: bool = False  # nothing in the video matches
    others: dict[str, Any] = field(default_factory=dict)  # extra keys that the user added
    is_complete: bool = False  # nothing matches but what is accepted

    @property
    def key(self) -> Key:
        return self.content, self.query

    def __bool__(self) -> bool:
        return bool(self.accepted or self.rejected or self.is_absent)

    def joined(self, other: "Entry") -> Self:
        accepted = tuple(dict.fromkeys(self.accepted + other.accepted))
        rejected = tuple(dict.fromkeys(self.rejected + other.rejected))
        is_absent = (self.is_absent or other.is_absent) and not accepted
        joint = replace(self, accepted=accepted, rejected=rejected, is_absent=is_absent)
        is_complete = self.is_complete or other.is_complete
        return replace(joint, others=self.others | other.others, is_complete=is_complete)

    def as_example(self) -> Example:
        return Example(
            qid=0,
            query=self.query,
            video=self.video,
            duration=self.duration,
            windows=as_spans(self.accepted) if self.accepted or self.is_absent else None,
            content=self.content,
            rejected=as_spans(self.rejected) if self.rejected else None,
            is_complete=self.is_complete,
        )

    def record(self) -> Record:
        flags = {_ABSENT: self.is_absent, _COMPLETE: self.is_complete}
        return self.others | {
            "query": self.query,
            "vid": self.video,
            "duration": self.duration,
            _ACCEPTED: sorted(map(list, self.accepted)),
            _REJECTED: sorted(map(list, self.rejected)),
            **{key: True for key, is_on in flags.items() if is_on},
            "sha256": self.content,
            VERSION_KEY: FORMAT_VERSION,
        }


def parse_entry(record: Record, earlier: dict[Key, Entry]) -> Entry:
    """Returns all that is known of a line's query and video, given the lines before it."""
    if (version := record.get(VERSION_KEY)) is None:
        raise BadValueError("`vidspan serve` did not write this. Give --labels a file of its own")
    if version != 1 and fields.number(version, f'"{VERSION_KEY}"') > FORMAT_VERSION:
        raise BadValueError(f"these labels have format version {version}. Upgrade vidspan")
    content, query, video = (str(fields.required(record, k)) for k in ("sha256", "query", "vid"))
    accepted, rejected = (tuple(_spans(record, key)) for key in (_ACCEPTED, _REJECTED))
    duration = fields.duration(fields.required(record, "duration"))
    # A line with no spans at all, which the first release never wrote, was typed to mean this.
    is_absent = bool(record.get(_ABSENT, version == 1 and not rejected)) and not accepted
    others = {k: v for k, v in record.items() if k not in _OWN_KEYS and k != VERSION_KEY}
    is_complete = bool(record.get(_COMPLETE) and accepted)
    entry = Entry(
        content, query, video, duration, accepted, rejected, is_absent, others, is_complete
    )
    # Earlier releases saved a change by adding a line that replaces those before it.
    old = None if record.get(_REPLACES) else earlier.get(entry.key)
    return entry if old is None else old.joined(entry)  # as where two files were joined


def is_cut_off(last_line: str) -> bool:
    """Whether this is the start of a save that a crash ended, and that was never confirmed."""
    return last_line.startswith("{") and last_line.count("{") > last_line.count("}")


def without_cut_off_save(path: Path, text: str) -> str:
    whole, _, last = text.rpartition("\n")
    if f'"{VERSION_KEY}"' not in whole[-1000:] or not is_cut_off(last):
        return text
    warn(f"{path}: its last line is unfinished, as after a crash, and is left out.")
    return whole


def _spans(record: Record, key: str) -> Iterator[Span]:
    spans = record.get(key, [])
    # What the server wrote skips the general check, which takes ten times as long.
    if not (type(spans) is list and all(map(_is_plain, spans))):
        spans = fields.windows(spans, f'"{key}"').tolist()
    return ((start, end) for start, end in spans)


def _is_plain(span: Any) -> bool:
    is_pair = type(span) is list and len(span) == 2
    return is_pair and all(type(time) is float and abs(time) <= MAX_VIDEO_SECONDS for time in span)
