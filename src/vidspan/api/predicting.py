"""Answering every query of an annotation file."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vidspan.api.finding import load_encoder
from vidspan.core.errors import VideoError, VidspanError, reason
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import write_atomically
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.datasets.annotations import read_annotations
from vidspan.datasets.example import Example
from vidspan.datasets.feature_files import FEATURE_SUFFIXES, read_features
from vidspan.datasets.predictions import WINDOWS, format_predictions
from vidspan.encoders.encoder import Encoder
from vidspan.library.folders import VIDEO_SUFFIXES, locate
from vidspan.library.several import features_of_each
from vidspan.media.container import probe_duration
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.models.loading import load_grounders, require_raw_video
from vidspan.models.predictions import as_prediction

if TYPE_CHECKING:
    from vidspan.datasets.layouts import Layout

_Case = tuple[Example, VideoFeatures, QueryFeatures]


def predict_file(
    annotations: Path,
    out: Path,
    *,
    videos: Path | None = None,
    features: Path | None = None,
    model: str | None = None,
    encoder: str | None = None,
    quality: Quality | None = None,
    progress: Progress = SILENT,
) -> int:
    """Writes a prediction for each query, and gives their number. Slow work comes last."""
    folder = videos or features
    if folder is None or (videos and features):
        raise VidspanError("Give either --videos or --features, but not both.")
    if quality and features:
        raise VidspanError(
            "--quality chooses the frames of --videos. Leave it out with --features."
        )
    examples = read_annotations(annotations)
    if videos:
        require_raw_video(model)
    grounders = load_grounders(model, (example.category for example in examples))
    first = grounders[examples[0].category]
    _check_output(out)
    if first.layout is None:
        cases = _through_encoder(examples, folder, bool(videos), encoder, quality, progress)
    else:
        cases = _from_layout(examples, folder, first.layout, progress)
    predictions = {}
    for example, video, query in cases:
        found = grounders[example.category].ground(video, query, WINDOWS_SCORED)
        predictions[example.qid] = as_prediction(example, video, found)
    with _writing(out):
        write_atomically(out, format_predictions(predictions[e.qid] for e in examples))
    return len(examples)


def _through_encoder(
    examples: list[Example],
    folder: Path,
    is_video: bool,
    encoder: str | None,
    quality: Quality | None,
    progress: Progress,
) -> Iterator[_Case]:
    by_video = defaultdict(list)
    for example in examples:
        by_video[example.video].append(example)
    files = locate(by_video, folder, VIDEO_SUFFIXES if is_video else FEATURE_SUFFIXES)
    if is_video:
        for file in progress.each("Checking videos", list(files.values())):
            probe_duration(file)

    loaded = load_encoder(encoder, progress)
    if is_video:
        videos = features_of_each(list(files.values()), loaded, quality, progress)
    else:
        names = progress.each("Videos", list(files))
        videos = (read_features(files[name], by_video[name][0].duration) for name in names)
    with closing(videos):
        for (name, file), video in zip(files.items(), videos, strict=True):
            if isinstance(video, VideoError):
                raise video
            yield from _with_queries(by_video[name], video, file, loaded)


def _with_queries(
    group: list[Example], video: VideoFeatures, file: Path, encoder: Encoder
) -> Iterator[_Case]:
    queries = encoder.encode_queries([example.query for example in group])
    if (width := video.embeddings.shape[1]) != len(queries[0].embedding):
        raise VidspanError(
            f"{file}: its rows have {width} numbers, but the encoder {encoder.source} gives "
            f"{len(queries[0].embedding)}. Name the model that made them with --encoder."
        )
    yield from ((example, video, query) for example, query in zip(group, queries, strict=True))


def _from_layout(
    examples: list[Example], folder: Path, layout: "Layout", progress: Progress
) -> Iterator[_Case]:
    from vidspan.datasets.stored import StoredFeatures, describe_faults  # imports pydantic

    stored = StoredFeatures(layout, folder, examples, progress)
    if faults := stored.faults(examples):
        raise VidspanError(describe_faults(faults))
    for example in progress.each("Queries", examples):
        yield example, stored.video(example), stored.query(example)


def _check_output(out: Path) -> None:
    """Earlier predictions may be replaced. Anything else there is probably a slip of the hand."""
    with _writing(out):
        if out.exists() and not (out.is_file() and _is_empty_or_predictions(out)):
            raise VidspanError(f"{out}: this exists, and is not predictions. Give another --out.")
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()


def _is_empty_or_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(2**16)
    return not opening or WINDOWS.encode() in opening


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VidspanError(
            f"{out}: cannot be written ({reason(error)}). Make room, or give another --out."
        ) from error
