"""The best parts of one video, up to a total length."""

from pathlib import Path

from vidspan.api.request import check_min_score, check_query
from vidspan.core.errors import VidspanError
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.encoders.source import Encoders
from vidspan.library.extractor import Extractor
from vidspan.media.container import probe_duration
from vidspan.models import highlights
from vidspan.models.loading import for_raw_video

_MOST_MOMENTS = 1000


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
) -> tuple[Floats, Floats | None]:
    """Spans in order of time, and with a query the score of the moment that each is from."""
    if not highlights.SHORTEST_SECONDS <= length < float("inf"):
        raise VidspanError(
            f"The length is {length:g} s. Give {highlights.SHORTEST_SECONDS:g} or more."
        )
    probe_duration(video)
    if query is None:
        if model is not None or min_score is not None:
            raise VidspanError("--model and --min-score need a query. Give one, or leave them out.")
        features = Extractor(Encoders.named(encoder), quality, progress).video(video)
        return highlights.summary(features, length), None

    check_query(query)
    check_min_score(min_score)
    grounder, encoders = for_raw_video(model, encoder)
    grounder.prepare(progress)
    extractor = Extractor(encoders, quality, progress)
    features = extractor.video(video)
    count = min(round(length / highlights.SHORTEST_SECONDS) + 1, _MOST_MOMENTS)
    found = grounder.ground(features, extractor.queries([query])[0], count)
    lowest = grounder.min_score if min_score is None else min_score
    return highlights.best_parts(features, found, lowest, length)
