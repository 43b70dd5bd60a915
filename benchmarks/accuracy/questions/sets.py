"""The labelled sets, with their features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.common.questions import FOLDER
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example
from vidspan.encoders.runtime.cache import cache_folder
from vidspan.encoders.runtime.precision import cpu_precision
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import locate

_PUBLIC = {
    "web": ["dev.jsonl"],
    "cameras": ["dev.jsonl"],
    "reels": ["dev.jsonl", "dev_absent.jsonl"],
}
POOLED = ("development", "web", "cameras")  # real footage, on which settings may be chosen


@dataclass(frozen=True)
class LabelledSet:
    name: str
    examples: list[Example]
    files: dict[str, Path]  # by video
    videos: dict[str, VideoFeatures]
    queries: dict[str, QueryFeatures]  # by sentence

    @property
    def answerable(self) -> list[Example]:
        return [example for example in self.examples if len(example.windows)]


def question_set(split: str, videos: Path, extractor: Extractor) -> LabelledSet:
    return _loaded(split, read_annotations(FOLDER / f"{split}.jsonl"), videos, extractor)


def public_sets(data: Path, extractor: Extractor) -> list[LabelledSet]:
    sets = []
    for name, (labels, *more) in _PUBLIC.items():
        examples = read_annotations(data / name / labels)
        for absent in more:  # which numbers its queries from 0 too
            examples += [
                replace(example, qid=f"absent-{example.qid}")
                for example in read_annotations(data / name / absent)
            ]
        sets.append(_loaded(name, examples, data / name / "dev", extractor))
    return sets


def _loaded(name: str, examples: list[Example], folder: Path, extractor: Extractor) -> LabelledSet:
    files = locate((example.video for example in examples), folder, VIDEO_SUFFIXES)
    videos = dict(zip(files, extractor.videos(list(files.values())), strict=True))
    queries = encoded([example.query for example in examples], extractor)
    return LabelledSet(name, examples, files, videos, queries)


def encoded(sentences: Sequence[str], extractor: Extractor) -> dict[str, QueryFeatures]:
    """Keeps the embeddings in the cache folder, as encoding them takes longer than searching."""
    precision = cpu_precision(may_quantise=True)
    file = cache_folder() / f"benchmark-queries-{extractor.encoders.image.revision}-{precision}.npz"
    known = {}
    if file.exists():
        with np.load(file) as stored:
            known = dict(zip(stored["sentences"].tolist(), stored["embeddings"], strict=True))
    if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
        known |= {query.text: query.embedding for query in extractor.queries(new)}
        np.savez(file, sentences=list(known), embeddings=list(known.values()))
    (first,) = extractor.queries(sentences[:1])  # for the reference sentences' embeddings
    return {text: replace(first, embedding=known[text], text=text) for text in sentences}
