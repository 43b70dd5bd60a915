"""Turns labels into the verdicts that a search learns from."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from vidspan.api.notes import Note, counted, named
from vidspan.core.errors import VideoError
from vidspan.core.features import Picture, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.core.spans import as_spans
from vidspan.core.verdicts import Judged, sentence_key
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example
from vidspan.encoders.cosines import cosine_scale
from vidspan.library.files.folders import match_names
from vidspan.library.storage import LostStreamError
from vidspan.models.auto.checkpoint import feedback_for
from vidspan.models.auto.feedback.examples import Examples
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import Scope
from vidspan.search.verdicts import Verdicts
from vidspan.streams.frame_retriever import FrameRetriever
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stored import with_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.retriever import Query
from vidspan.streams.spec import IndexOptions

_MAX_VIDEOS = 64  # whose frames are read as examples: the last ones in the file


class LabelSet:
    """Labels, by their sentences."""

    def __init__(self, examples: Iterable[Example], file: Path | None = None) -> None:
        self.file, self._examples = file, list(examples)

    @classmethod
    def read(cls, file: Path) -> "LabelSet":
        return cls(read_annotations(file), file.absolute())

    def __repr__(self) -> str:  # a watch is known by its requests
        return f"LabelSet({self.file})"

    def of(self, sentence: str) -> list[Example]:
        return self._by_sentence.get(sentence_key(sentence), [])

    @cached_property
    def _by_sentence(self) -> dict[str, list[Example]]:
        grouped = defaultdict(list)
        for example in self._examples:
            if example.windows is not None or example.rejected is not None:
                grouped[sentence_key(example.query)].append(example)
        return grouped


def taught(
    searcher: Searcher, sentence: str, labels: LabelSet | None, scope: Scope
) -> tuple[Searcher, list[Note]]:
    """Without verdicts on the sentence, it takes those that its model was trained on, if any."""
    given = labels.of(sentence) if labels else []
    if not (examples := given or LabelSet(searcher.grounder.labels).of(sentence)):
        return searcher, []
    by_content, names, unknown = dict[str, Judged](), dict[str, str](), list[str]()
    for example, content in zip(examples, _contents(examples, scope), strict=True):
        if content:
            by_content[content] = by_content.get(content, Judged()) + _judged(example)
            names[content] = Path(example.video).name
        else:
            unknown.append(example.video)

    options, verdicts = searcher.options, Verdicts(by_content)
    is_seen = any(retriever.grounding_query for retriever in searcher.retrievers.values())
    feedback = feedback_for(searcher.grounder, options.encoders.image)
    if feedback and is_seen and not searcher.then:
        judged = [c for c, one in by_content.items() if len(one.accepted) + len(one.rejected)]
        videos = {content: _stored(content, scope, options) for content in judged[-_MAX_VIDEOS:]}
        unknown += [names[content] for content, video in videos.items() if not video]
        if known := [(video, by_content[content]) for content, video in videos.items() if video]:
            seen = Examples.of(known)
            verdicts = Verdicts(by_content, seen, feedback, _lookalikes(seen, options, scope))
    notes = _notes(by_content.values(), unknown, whose="your" if given else "the model's")
    return replace(searcher, verdicts=verdicts), list(notes)


def _judged(example: Example) -> Judged:
    return Judged(
        accepted=as_spans([] if example.windows is None else example.windows),
        rejected=as_spans([] if example.rejected is None else example.rejected),
        exhausted=as_spans([(0, example.duration or MAX_VIDEO_SECONDS)] * example.is_exhaustive),
    )


def _contents(examples: Sequence[Example], scope: Scope) -> list[str]:
    """Each one's fingerprint, or "" if it names no video that is known."""
    if not (names := [example.video for example in examples if not example.content]):
        return [example.content for example in examples]
    files = list(map(Path, sorted(scope.usable)))
    folder = Path(os.path.commonpath([file.parent for file in files])) if files else None
    located, _ = match_names(names, folder, files, VIDEO_SUFFIXES)
    contents, fingerprints = dict[str, str](), scope.storages[0].store.fingerprints
    for name, file in located.items():
        with suppress(VideoError):
            contents[name] = fingerprints.of(file, scope.progress)
    return [example.content or contents.get(example.video, "") for example in examples]


def _stored(content: str, scope: Scope, options: IndexOptions) -> VideoFeatures | None:
    """A video's features from any of the stores, whether or not it is among those searched."""
    for storage in scope.storages:
        listing = storage.catalogue.copies(content)
        for file in listing.files.values():
            frames = listing.entry(file, FrameStream(options))
            regions = listing.entry(file, RegionStream(options))
            with suppress(LostStreamError):
                if frames:
                    crops = storage.read(regions).arrays if regions else None
                    return with_regions(unpack_frames(storage.read(frames)), crops)
    return None


def _lookalikes(examples: Examples, options: IndexOptions, scope: Scope) -> FrameRetriever | None:
    accepted = [look for (verdict, _), look in examples.looks.items() if verdict == "accepted"]
    if not accepted:
        return None
    means = l2_normalise(np.array([look.images.mean(axis=0) for look in accepted]))
    picture = Picture(means, cosine_scale(options.encoders.image.name))
    query = Query(
        text="",
        read_images=None,
        relevance=lambda images, _: picture.cosines(images),
        progress=scope.progress,
        features=QueryFeatures.of_picture(picture),
    )
    return FrameRetriever(FrameStream(options), query)


def _notes(judged: Iterable[Judged], unknown: Sequence[str], whose: str) -> Iterator[Note]:
    if count := sum(len(one.accepted) + len(one.rejected) + len(one.exhausted) for one in judged):
        verdicts = f"{whose} verdict" if count == 1 else f"{whose} {count:,} verdicts"
        yield Note(f"These results follow {verdicts} on this sentence.", kind="verdicts")
    if names := list(dict.fromkeys(unknown)):
        yield Note(
            f"{counted(names, 'labelled video')} not learnt from (not indexed): {named(names)}.",
            kind="unindexed",
            remedy="`vidspan index` catches up.",
        )
