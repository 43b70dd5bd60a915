"""A sentence and some videos to the best moments."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from vidspan.core.errors import VideoError, VidspanError, excerpt, warn
from vidspan.core.features import VideoFeatures
from vidspan.core.moment import Moment
from vidspan.core.progress import SILENT, Progress, on_standard_error
from vidspan.core.quality import Quality
from vidspan.encoders.encoder import Encoder
from vidspan.encoders.source import DEFAULT_ENCODER, Source, resolve
from vidspan.library.folders import VIDEO_SUFFIXES, files_in
from vidspan.library.several import features_of_each
from vidspan.media.container import probe_duration
from vidspan.models.loading import load_grounder, require_raw_video

PathLike = str | os.PathLike[str]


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
        model: The grounder. The default is "similarity".
        encoder: A CLIP-like transformers model, by name or folder. The default is SigLIP 2.
        quality: "fast", "balanced" or "best": how many frames are encoded. The default is the
            best that is stored, or else "balanced".
        top: The most moments to return.
        min_score: Leaves out moments that score less. The default is the model's own.
        progress: Whether to show slow work on standard error.

    Raises:
        VidspanError: The message names the cause and the remedy.
    """
    _check_request(query, quality, top, min_score)
    require_raw_video(model)
    grounder = load_grounder(model)
    lowest = grounder.min_score if min_score is None else min_score
    videos = _videos([path] if isinstance(path, str | os.PathLike) else list(path))
    shown = on_standard_error() if progress else SILENT
    loaded = load_encoder(encoder, shown)
    (query_features,) = loaded.encode_queries([query])

    moments = []
    for name, features in _features(videos, loaded, Quality(quality) if quality else None, shown):
        found = grounder.ground(features, query_features, top)
        for (start, end), score in zip(found.spans.tolist(), found.scores.tolist(), strict=True):
            moments.append(Moment(name, start, end, round(score, 4)))
    moments.sort(key=lambda moment: -moment.score)
    return [moment for moment in moments[:top] if moment.score >= lowest]


def load_encoder(name: PathLike | None, progress: Progress) -> Encoder:
    encoder = _encoder(resolve(DEFAULT_ENCODER if name is None else os.fspath(name)))
    encoder.prepare(progress)
    return encoder


@lru_cache(maxsize=1)
def _encoder(source: Source) -> Encoder:
    return Encoder(source)


def _check_request(query: str, quality: str | None, top: int, min_score: float | None) -> None:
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


def _videos(paths: list[PathLike]) -> dict[str, bool]:
    """Each video once, with whether it was asked for by name. Those are checked at once."""
    if not paths or "" in paths:
        raise VidspanError("The path is empty. Give a video or a folder.")
    videos: dict[str, tuple[str, bool]] = {}
    for given in paths:
        if os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found = files_in(Path(given), VIDEO_SUFFIXES)
            if not found:
                raise VidspanError(f"{given}: there are no videos in this folder. Check the path.")
            for file in found:
                videos.setdefault(os.path.realpath(file), (str(file), False))
        else:
            probe_duration(Path(given))
            videos[os.path.realpath(given)] = (os.fspath(given), True)
    return dict(videos.values())


def _features(
    videos: dict[str, bool], encoder: Encoder, quality: Quality | None, progress: Progress
) -> Iterator[tuple[str, VideoFeatures]]:
    """One odd file in a folder does not end the search."""
    skipped = 0
    with closing(features_of_each(list(map(Path, videos)), encoder, quality, progress)) as results:
        for (name, was_named), result in zip(videos.items(), results, strict=True):
            if not isinstance(result, VideoError):
                yield name, result
            elif was_named or (skipped := skipped + 1) == len(videos):
                raise result
            else:
                warn(f"Skipped {result}")
