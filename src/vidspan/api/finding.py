"""A sentence and some videos to the best moments."""

from collections.abc import Iterable
from pathlib import Path

from vidspan.api.videos import PathLike, usable, videos_at
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.moment import Moment
from vidspan.core.progress import SILENT, on_standard_error
from vidspan.core.quality import Quality
from vidspan.library.extractor import Extractor
from vidspan.models.loading import for_raw_video


def find(
    query: str,
    path: PathLike | Iterable[PathLike],
    *,
    model: PathLike | None = None,
    encoder: PathLike | None = None,
    quality: str | None = None,
    top: int = 5,
    min_score: float | None = None,
    progress: bool = True,
) -> list[Moment]:
    """Finds the moments that a sentence describes, best first. An empty list means no match.

    A video is encoded the first time that it is searched. The encoder stays loaded between calls.

    Args:
        query: What is seen to happen, in plain words.
        path: A video, a folder of videos, or several of either.
        model: "demaformer", which is the default, "msdetr", "similarity", or a run's folder.
        encoder: A CLIP-like transformers model, by name or folder. The default is the model's own.
            With any but SigLIP 2, the default model is "similarity".
        quality: "fast", "balanced" or "best": how many frames are encoded. The default is the
            best that is stored, or else "balanced".
        top: The most moments to return.
        min_score: Leaves out moments that score less. The default is the model's own.
        progress: Whether to show slow work on standard error.

    Raises:
        VidspanError: The message names the cause and the remedy.
    """
    check_request(query, quality, top, min_score)
    grounder, encoders = for_raw_video(model, encoder)
    lowest = grounder.min_score if min_score is None else min_score
    videos, shown = videos_at(path), on_standard_error() if progress else SILENT
    extractor = Extractor(encoders, Quality(quality) if quality else None, shown)
    (query_features,) = extractor.queries([query])
    grounder.prepare(shown)

    moments = []
    for name, features in usable(videos, extractor.videos(list(map(Path, videos)))):
        found = grounder.ground(features, query_features, top)
        for (start, end), score in zip(found.spans.tolist(), found.scores.tolist(), strict=True):
            moments.append(Moment(name, start, end, round(score, 4)))
    moments.sort(key=lambda moment: -moment.score)
    return [moment for moment in moments[:top] if moment.score >= lowest]


def check_request(query: str, quality: str | None, top: int, min_score: float | None) -> None:
    if not isinstance(query, str):
        raise VidspanError(f"The query is {excerpt(query)}. Give a sentence, and then the video.")
    if not any(letter.isprintable() and not letter.isspace() for letter in query):
        raise VidspanError('The query is empty. Say what is seen, as in "a dog jumps into a pool".')
    if quality not in (None, *Quality):
        raise VidspanError(f"The quality is {excerpt(quality)}. Give fast, balanced or best.")
    if top < 1:
        raise VidspanError(f"top is {top}. It must be 1 or more.")
    if min_score is not None and not 0 <= min_score <= 1:
        raise VidspanError(f"The minimum score is {min_score}. It must be from 0 to 1.")
