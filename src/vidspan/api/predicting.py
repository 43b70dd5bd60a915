"""Predicts moments for every query of an annotation file."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from vidspan.api.engine import Model
from vidspan.api.request import Request
from vidspan.api.verification import Verification
from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import VIDEO_SUFFIXES, write_atomically, writing_to
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import MATCHES_LISTED, WINDOWS, Prediction, format_predictions
from vidspan.library.extraction import annotated
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import locate
from vidspan.library.labelled_videos import with_their_videos
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.models.grounder import Grounder
from vidspan.models.loading import load_with_encoders, require_raw_video
from vidspan.models.predictions import as_prediction
from vidspan.search.fusing import best_first
from vidspan.search.pages import page_of
from vidspan.search.pipeline import Limits
from vidspan.search.verifying import SecondLook
from vidspan.streams.candidate import Candidate
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions


def predict_file(
    annotations: Path,
    out: Path,
    *,
    videos: Path | None = None,
    features: Path | None = None,
    model: str | None = None,
    encoder: str | None = None,
    quality: Quality | None = None,
    verify: str = "off",
    verify_model: str | None = None,
    progress: Progress = SILENT,
) -> int:
    """Writes a prediction for each query, and returns their number. Checks come first."""
    folder = videos or features
    if folder is None or (videos and features):
        raise VidspanError("Give either --videos or --features, but not both.")
    if quality and features:
        raise VidspanError("--quality applies only to --videos. Leave it out with --features.")
    verification = Verification(verify, verify_model)
    if features and not verification.is_off:
        raise VidspanError("--verify needs frames. Give --videos, or leave it out.")
    examples = read_annotations(annotations)
    if videos and model is not None:
        require_raw_video(model)
    as_labelled = {example.qid: example for example in examples}  # before videos are followed
    if videos:
        examples = with_their_videos(examples, videos, progress)
    grounders, encoders = load_with_encoders(model, encoder, (e.category for e in examples))
    first = grounders[examples[0].category]
    _check_output(out)
    first.prepare(progress)
    if first.layout is None:
        extractor = Extractor(encoders, quality, progress)
        cases = annotated.cases(examples, folder, extractor, is_video=bool(videos))
    else:
        cases = _from_layout(examples, folder, first, progress)
    files = (
        {} if verification.is_off else locate((e.video for e in examples), folder, VIDEO_SUFFIXES)
    )
    predictions = {}
    for example, video, query in cases:
        chosen = Model(grounders[example.category], encoders)
        look = verification.second_look(Request(example.query), chosen.grounder, progress)
        predictions[example.qid] = predict(
            chosen, as_labelled[example.qid], video, query, look, files.get(example.video)
        )
    with writing_to(out):
        write_atomically(out, format_predictions(predictions[e.qid] for e in examples))
    return len(examples)


def predict(
    model: Model,
    example: Example,
    video: VideoFeatures,
    query: QueryFeatures,
    look: SecondLook | None = None,
    file: Path | None = None,
) -> Prediction:
    """Returns what `find` would list for this video alone, and the model's saliency.

    A second `look` needs the video's `file`.
    """
    grounder = model.grounder
    own = as_prediction(example, video, grounder.ground(video, query, WINDOWS_SCORED))
    if grounder.layout:  # `find` cannot use such features
        return own
    frames = FrameStream(IndexOptions(model.encoders))
    searcher = model.searcher(example.query, [frames], SILENT, features=query)

    def take(limits: Limits, places: slice) -> list[Candidate]:
        moments = searcher.search_features(video, limits, str(file or ""))
        return list(islice(moments, places.start, places.stop))

    if look:
        page = page_of(take, Limits(will_be_checked=True), Request(example.query).page)
        seen = list(page.checks(look, example.query))
        if look.failure or look.unreadable:  # a file with some unverified scores would mislead
            raise VidspanError(f"{look.failure or f'{file}: a frame cannot be read'}. Try again.")
        return replace(own, windows=_windows(best_first(seen)), matches=_windows(page.moments()))
    matches = _windows(take(Limits(), slice(MATCHES_LISTED)))
    if grounder.is_for_a_benchmark:  # whose protocol counts overlapping windows too
        return replace(own, matches=matches)
    nearest = take(Limits(min_score=0), slice(WINDOWS_SCORED))
    return replace(own, windows=_windows(nearest), matches=matches)


def _windows(moments: list[Candidate]) -> Floats:
    return np.array([(m.start, m.end, m.score) for m in moments]).reshape(-1, 3)


def _from_layout(
    examples: list[Example], folder: Path, grounder: Grounder, progress: Progress
) -> Iterator[annotated.Case]:
    from vidspan.datasets.features import benchmark  # imports pydantic

    layout, longest = grounder.layout, grounder.longest
    assert layout
    stored = benchmark.BenchmarkFeatures(layout, folder, examples, progress, longest=longest)
    if faults := stored.faults(examples):
        raise VidspanError(benchmark.describe_faults(faults))
    for example in progress.each("Queries", examples):
        yield example, stored.video(example), stored.query(example)


def _check_output(out: Path) -> None:
    """Checks that `out` is writable, and holds only predictions: anything else is a mistake."""
    with writing_to(out):
        if out.exists() and not (out.is_file() and _is_empty_or_predictions(out)):
            raise VidspanError(f"{out}: this exists, and is not predictions. Give another --out.")
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()


def _is_empty_or_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(2**16)
    return not head or WINDOWS.encode() in head
