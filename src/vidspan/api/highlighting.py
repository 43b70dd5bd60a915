"""Selects the best parts of one video, up to a total length."""

from pathlib import Path

from vidspan.api.request import check_min_score, check_query
from vidspan.api.selection import Selection
from vidspan.core.errors import VidspanError
from vidspan.core.features import Curve
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import Encoders
from vidspan.exporting.selection import Cut
from vidspan.library.extraction.extractor import Extractor
from vidspan.media.container import probe_duration
from vidspan.models import highlights
from vidspan.models.loading import load_for_raw_video

_MAX_MOMENTS = 1000


def find_highlights(
    video: Path,
    query: str | None,
    length: float,
    *,
    model: str | None = None,
    encoder: str | None = None,
    quality: Quality | None = None,
    min_score: float | None = None,
    progress: Progress = SILENT,
) -> Selection:
    """Returns parts in time order. With a query, each has the score of its moment."""
    if not (shortest := highlights.SHORTEST_SECONDS) <= length < float("inf"):
        raise VidspanError(f"The length is {length:g} s. Give {shortest:g} or more.")
    probe_duration(video)
    if query is None:
        if model is not None or min_score is not None:
            raise VidspanError("--model and --min-score need a query. Give one, or leave them out.")
        encoders = Encoders.named(encoder)
        features = Extractor(encoders, quality, progress).video(video)
        spans = highlights.summary(features, length, encoders.image.name).round(6).tolist()
        return Selection([Cut(video, start, end) for start, end in spans], lambda _: None)

    check_query(query)
    check_min_score(min_score)
    grounder, encoders = load_for_raw_video(model, encoder)
    grounder.prepare(progress)
    extractor = Extractor(encoders, quality, progress)
    features = extractor.video(video)
    count = min(round(length / shortest) + 1, _MAX_MOMENTS)
    found = grounder.ground(features, extractor.queries([query])[0], count)
    lowest = grounder.threshold_for(found) if min_score is None else min_score
    parts, scores = highlights.select_highlights(features, found, lowest, length)
    pairs = zip(parts.round(6).tolist(), scores.round(4).tolist(), strict=True)
    cuts = [Cut(video, start, end, None, score, query) for (start, end), score in pairs]
    return Selection(cuts, lambda _: Curve.of(features, found.saliency))
