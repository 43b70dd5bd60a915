"""`vidspan.find` and `vidspan.watch`: they index some videos and search them, in one call."""

from collections.abc import Callable, Sequence
from typing import Any

from vidspan.api.answering import answers, as_moments, checked
from vidspan.api.engine import Engine, Model
from vidspan.api.gaps import without_remarks
from vidspan.api.moment import Moment, Moments
from vidspan.api.notes import warn_of
from vidspan.api.request import (
    Images,
    Queries,
    When,
    Zone,
    parse_quality,
    requests_with,
)
from vidspan.api.verification import Verification
from vidspan.api.videos import checked_videos, is_fatal
from vidspan.core.errors import VideoError, VidspanError, collecting_warnings
from vidspan.core.progress import stderr_progress
from vidspan.library.files.paths import PathLike, Paths, VideoPath, catalogue_roots, path_list
from vidspan.library.indexing.indexer import Indexer
from vidspan.library.storage import is_large
from vidspan.library.store.feature_store import default_home
from vidspan.search.coverage import Coverage, known_gaps
from vidspan.search.scope import Scope
from vidspan.streams.registry import STREAMS, streams_for, streams_to_encode
from vidspan.streams.spec import IndexOptions

_OF_LISTS = {"top", "offset", "all", "sort"}


def find(
    query: Queries,
    path: Paths,
    *,
    image: Images = None,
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
    zone: Zone = None,
    moving: str | None = None,
    labels: PathLike | None = None,
    verify: PathLike | bool | None = None,
    verify_model: str | None = None,
    progress: bool = True,
) -> Moments:
    """Finds the moments that a sentence describes, best first. An empty list means no match.

    A video is encoded the first time that it is searched. The encoder stays loaded between calls.
    The list has `notes`, which say what the search did not cover.

    Args:
        query: What happens, in plain words. It may be None with an `image`. For a list of queries,
            each one's moments follow in turn, and name their `query`.
        path: A video, a folder of videos, or several of either.
        image: An image to search with, by itself or beside the query: a file or a PIL image, or
            a list of examples. With `at`, a video.
        at: The time of that video's frame, in seconds.
        match: Whether the query is for what is "seen", "said", "written" on screen or "heard".
            "both" is seen and said, and "any" adds the other two where they are stored.
        model: "auto", which is the default, "demaformer", "msdetr", "similarity", or a run's
            folder.
        encoder: A CLIP-like transformers model, by name or folder. The default is the model's own.
            With any but SigLIP 2, the default model is "similarity".
        quality: "fast", "balanced", "fine" or "best": how many frames are encoded. The default
            is the best that is stored, or else "fine".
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
        zone: Keeps what a still camera saw within this box: left, top, right and bottom, in
            fractions of the frame. A moment is then one thing's stay there.
        moving: Keeps what it saw move "left", "right", "up", "down", "closer" or "away".
        labels: A file of labels. Those with the query's sentence are followed and learnt from.
        verify: What takes a second look at the best moments: "auto" for the built-in verifier,
            "off", a transformers model, or the address of an OpenAI-compatible server. The default
            is `VIDSPAN_VERIFY`, or else "off".
        verify_model: The name of that server's model.
        progress: Whether to show progress on standard error.

    Raises:
        VidspanError: The message names the cause and the remedy.
    """
    requests = requests_with(query, locals())
    sampling = parse_quality(quality)
    verification = Verification(verify, verify_model)
    chosen = Model.load(model, encoder)
    paths = path_list(path)
    engine = Engine(default_home(), stderr_progress(progress))
    with collecting_warnings(warnings := list[str]()):
        videos = checked_videos(paths)
        # Before the slow work, as it may fail.
        searchers = engine.searchers(requests, chosen, sampling)
        options = IndexOptions(chosen.encoders, sampling)
        scope = indexed_scope(engine, paths, videos, options, match)
    offline = known_gaps(whole := engine.scope(paths)).offline
    coverage = Coverage(offline=[whole.name_of(path) or path for path in offline])
    look = verification.second_look(requests[0], chosen.grounder, engine.progress)
    results = answers(
        engine, requests, searchers, scope, look, warnings=warnings, coverage=coverage
    )
    return as_moments(checked(results), scope)


def watch(
    query: Queries,
    path: Paths,
    on_moment: Callable[[Moment], object],
    *,
    on_ready: Callable[[], object] = lambda: None,
    **options: Any,
) -> None:
    """Indexes footage as it arrives, and calls `on_moment` once for each new moment.

    It runs until it is interrupted, or a callback raises. Footage that was there before the first
    such call is not searched. A later call with the same arguments catches up on what came since.

    Args:
        on_ready: Called when it starts to watch.
        options: Those of `find`, except `top`, `offset`, `all` and `sort`.
    """
    from vidspan.api.alerting import StandingQuery

    defaults = find.__kwdefaults__ or {}
    if unknown := sorted(options.keys() - (defaults.keys() - _OF_LISTS)):
        raise VidspanError(f"A watch lists each moment as it comes, and takes no {unknown[0]}.")
    given = defaults | options
    requests = requests_with(query, given)
    chosen = Model.load(given["model"], given["encoder"])
    StandingQuery(
        engine=Engine(default_home(), stderr_progress(given["progress"])),
        model=chosen,
        requests=requests,
        paths=path_list(path),
        options=IndexOptions(chosen.encoders, parse_quality(given["quality"])),
        verification=Verification(given["verify"], given["verify_model"]),
    ).run(on_moment, on_ready)


def indexed_scope(
    engine: Engine,
    paths: Sequence[str],
    videos: Sequence[VideoPath],
    options: IndexOptions,
    match: str,
) -> Scope:
    """Indexes what a search of the videos at or under `paths` needs, and returns their scope."""
    roots, streams = catalogue_roots(paths), streams_to_encode(options, match)
    stats = Indexer(engine.storage, streams).run(videos, roots, engine.progress)
    for video, problem in stats.skipped.items():
        if is_fatal(video, len(stats.skipped), videos):
            raise VideoError(problem)
    warn_of([*(f"Skipped {why}" for why in stats.skipped.values()), *without_remarks(stats.notes)])

    names = {video.path: video.name for video in videos if video not in stats.skipped}
    scope = Scope((engine.storage,), engine.progress, roots, names.get, is_verified=True)
    searched = (stream for stream in streams_for(options, match) if STREAMS[type(stream)])
    if any(is_large(*scope.index(stream).tables.values()) for stream in searched):
        engine.update_indexes(options.encoders, engine.progress)
    return scope
