"""What a server does with labels, beyond storing them."""

import json
from collections.abc import Iterator

from vidspan.api.request import check_query
from vidspan.api.teaching import LabelSet
from vidspan.core.errors import VidspanError
from vidspan.core.verdicts import sentence_key
from vidspan.datasets.annotations.labels import Entry, Span
from vidspan.datasets.fields import plainly_spaced, tidy
from vidspan.exporting.texts import table
from vidspan.library.labels import OF_A_VIDEO, Label, Labels, Verdict, labels_in
from vidspan.web.state.video_registry import ID_DIGITS, VideoRegistry

__all__ = ["Label", "Labelling", "Verdict", "within_video"]

_OVERHANG_SECONDS = 0.05  # by which an end may be late, as players and people round times


class Labelling:
    def __init__(self, labels: Labels, videos: VideoRegistry) -> None:
        self._labels, self._videos = labels, videos

    def matching(self, video: str | None, query: str | None, text: str) -> Iterator[Label]:
        """Yields labels, from the latest query and video. `text` is part of a query or a path."""
        query, text = query and sentence_key(query), tidy(text).casefold()
        for entry in reversed(self._labels.entries()):
            is_of_the_video = video in (None, entry.content[:ID_DIGITS])
            is_wanted = is_of_the_video and (query is None or query == sentence_key(entry.query))
            if is_wanted and (not text or text in f"{entry.query}\n{entry.video}".casefold()):
                yield from labels_in(entry)

    def on(self, sentence: str) -> LabelSet:
        key, entries = sentence_key(sentence), self._labels.entries()
        return LabelSet(one.as_example() for one in entries if sentence_key(one.query) == key)

    def add(self, video: str, query: str, verdict: Verdict, span: Span | None) -> Label:
        label = _label(self._about(video, query), verdict, span)
        self._labels.change(None, label)
        return label

    def edit(self, label_id: str, query: str, verdict: Verdict, span: Span | None) -> Label:
        """Changes a label, whose video need not be there."""
        check_query(query)
        old = self._labels.get(label_id).about
        label = _label(
            Entry(old.content, plainly_spaced(tidy(query)), old.video, old.duration), verdict, span
        )
        self._labels.change(label_id, label)
        return label

    def as_json_lines(self) -> bytes:
        return "".join(
            json.dumps(entry.record()) + "\n" for entry in self._labels.entries()
        ).encode()

    def as_csv(self) -> bytes:
        """A table that `train` reads. It cannot say that a span is wrong, so has no rejections."""
        rows = (
            (entry.video, entry.query, *span)
            for entry in self._labels.entries()
            for span in ([(None, None)] if entry.is_absent else entry.accepted)
        )
        return table(["video", "query", "start", "end"], rows)

    def _about(self, video: str, query: str) -> Entry:
        check_query(query)
        served = self._videos.get(video)
        # Verdicts hold in any letter case, so they join those that the video has already.
        known = (label.about.query for label in self.matching(video, query, ""))
        return Entry(
            served.content,
            next(known, plainly_spaced(tidy(query))),
            str(served.path),
            served.duration,
        )


def within_video(span: Span, duration: float) -> Span:
    start, end = span
    if end <= start:
        raise VidspanError(f"The end, {end:g} s, must come after the start, {start:g} s.")
    if start >= duration or end > duration + _OVERHANG_SECONDS:
        raise VidspanError(f"The video ends at {duration:g} s. Give times up to that.")
    return round(float(start), 6), round(float(min(end, duration)), 6)


def _label(about: Entry, verdict: Verdict, span: Span | None) -> Label:
    if verdict in OF_A_VIDEO:
        return Label(about, verdict, (0.0, about.duration))
    if span is None:
        raise VidspanError("Give the span that is accepted or rejected.")
    return Label(about, verdict, within_video(span, about.duration))
