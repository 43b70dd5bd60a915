"""`vidspan.find`: indexes some videos and searches them, in one call."""

from pathlib import Path

from vidspan.api.engine import Engine, Model
from vidspan.api.moment import Moment
from vidspan.api.request import (
    Queries,
    When,
    exclusions,
    parse_quality,
    recording_filter,
    requests_for,
)
from vidspan.api.videos import checked_videos, is_fatal
from vidspan.core.errors import VideoError
from vidspan.core.progress import stderr_progress
from vidspan.library.extraction.extractor import damage_warning
from vidspan.library.files.paths import PathLike, Paths, catalogue_roots, path_list
from vidspan.library.indexing.indexer import Indexer
from vidspan.library.storage import is_large
from vidspan.library.store.feature_store import default_home
from vidspan.search.scope import Scope
from vidspan.streams.registry import streams_to_encode
from vidspan.streams.spec import IndexOptions


def find(
    query: Queries,
    path: Paths,
    *,
    image: PathLike | None = None,
    at: float | None = None,
    match: str = "seen",
    model: PathLike | None = None,
    encoder: PathLike | None = None,
    quality: str | None = None,
    top: int = 5,
    offset: int = 0,
    min_score: float | None = None,
    min_length: float | None = None,
    max_length: float | None = None,
    all: bool = False,
    sort: str = "score",
    after: When = None,
    before: When = None,
    camera: str | None = None,
    exclude: Queries = None,
    then: str | None = None,
    then_within: float | None = None,
    progress: bool = True,
) -> list[Moment]:
    """Finds the moments that a sentence describes, best first. An empty list means no match.

    A video is encoded the first time that it is searched. The encoder stays loaded between calls.

    Args:
        query: What happens, in plain words. It may be None with an `image`. For a list of queries,
            each one's moments follow in turn, and name their `query`.
        path: A video, a folder of videos, or several of either.
        image: An image to search with, by itself or beside the query. With `at`, a video.
        at: The time of that video's frame, in seconds.
        match: Whether the query is for what is "seen", "said", "written" on screen or "heard".
            "both" is seen and said, and "any" adds the other two where they are stored.
        model: "auto", which is the default, "demaformer", "msdetr", "similarity", or a run's
            folder.
        encoder: A CLIP-like transformers model, by name or folder. The default is the model's own.
            With any but SigLIP 2, the default model is "similarity".
        quality: "fast", "balanced" or "best": how many frames are encoded. The default is the
            best that is stored, or else "balanced".
        top: The most moments to return.
        offset: How many of the best to skip, for a later page.
        min_score: Leaves out moments that score less. The default is the model's own.
        min_length: The shortest moment to return, in seconds.
        max_length: The longest. A moment that nearly fits these is widened or trimmed, and so are
            the others if none does.
        all: Whether to ground every video whole, and return every match whatever `top` is.
        sort: "score", or "time" for the order in which the moments were recorded.
        after: Keeps what was recorded from this date or time on, such as "2024-05-31 14:30".
        before: Keeps what was recorded before this one.
        camera: Keeps the videos whose make and model contain this.
        exclude: What a moment must not show, or a list of such things.
        then: What must follow. A moment then spans both, and scores as the weaker one does.
        then_within: The most seconds between the two. The default is 60.
        progress: Whether to show progress on standard error.

    Raises:
        VidspanError: The message names the cause and the remedy.
    """
    image, sampling = None if image is None else Path(image), parse_quality(quality)
    settings = image, at, match, top, offset, min_score, min_length, max_length, all, sort
    more = recording_filter(after, before, camera), exclusions(exclude), then, then_within
    requests = requests_for(query, *settings, *more)
    chosen, paths = Model.load(model, encoder), path_list(path)
    videos, engine = checked_videos(paths), Engine(default_home(), stderr_progress(progress))
    searchers = engine.searchers(requests, chosen, sampling)  # before the slow work, as it may fail
    streams = streams_to_encode(IndexOptions(chosen.encoders, sampling), match)
    stats = Indexer(engine.storage, streams).run(
        videos, roots := catalogue_roots(paths), engine.progress
    )
    for video, problem in (skipped := stats.skipped).items():
        if is_fatal(video, len(skipped), videos):
            raise VideoError(problem)

    names = {video.path: video.name for video in videos if video not in skipped}
    scope = Scope((engine.storage,), engine.progress, roots, names.get, is_verified=True)
    indexes = [scope.index(stream) for stream in searchers[0].retrievers]
    if any(is_large(*index.tables.values()) for index in indexes):
        engine.update_indexes(chosen.encoders, engine.progress)
    damages = {i.video(e.key).name: e.damage for i in indexes for e in i.entries() if e.damage}
    problems = [f"Skipped {problem}" for problem in skipped.values()]
    problems += [damage_warning(*damage) for damage in damages.items()]
    return engine.moments(requests, searchers, scope, problems + stats.notes)
