"""A query and some videos to the best moments, in one call."""

from collections.abc import Sequence
from pathlib import Path

from vidspan.api.engine import Engine, Model
from vidspan.api.moment import Moment
from vidspan.api.request import Request, quality_named
from vidspan.api.videos import checked_places, is_fatal
from vidspan.core.errors import VideoError, warn
from vidspan.core.progress import SILENT, on_standard_error
from vidspan.library.holdings import is_large
from vidspan.library.indexing import Indexing, Wanted
from vidspan.library.places import PathLike, Paths, listed, roots_of
from vidspan.library.store import damage_warning, default_home
from vidspan.models.loading import for_raw_video

_MOST_WARNINGS = 10  # about files; in an archive they would bury the results


def find(
    query: str | None,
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
    progress: bool = True,
) -> list[Moment]:
    """Finds the moments that a sentence describes, best first. An empty list means no match.

    A video is encoded the first time that it is searched. The encoder stays loaded between calls.

    Args:
        query: What happens, in plain words. None with an `image`.
        path: A video, a folder of videos, or several of either.
        image: A picture to search with. With `at`, a video.
        at: The time of that video's frame, in seconds.
        match: Whether the query is for what is "seen", what is "said", or "both".
        model: "demaformer", which is the default, "msdetr", "similarity", or a run's folder.
        encoder: A CLIP-like transformers model, by name or folder. The default is the model's own.
            With any but SigLIP 2, the default model is "similarity".
        quality: "fast", "balanced" or "best": how many frames are encoded. The default is the
            best that is stored, or else "balanced".
        top: The most moments to return.
        offset: How many of the best to pass over, for a later page.
        min_score: Leaves out moments that score less. The default is the model's own.
        min_length: Leaves out moments of fewer seconds.
        max_length: Leaves out moments of more seconds.
        progress: Whether to show slow work on standard error.

    Raises:
        VidspanError: The message names the cause and the remedy.
    """
    picture, own_quality = None if image is None else Path(image), quality_named(quality)
    request = Request(query, picture, at, match, top, offset, min_score, min_length, max_length)
    chosen, given = Model(*for_raw_video(model, encoder)), listed(path)
    places, encoders = checked_places(given), chosen.encoders
    engine = Engine(default_home(), on_standard_error() if progress else SILENT)
    seeing = engine.seeing(request, chosen)  # a bad picture is found out before the slow work

    wanted = Wanted(encoders if seeing else None, own_quality, speech=request.is_for_said)
    skipped = (
        Indexing(engine.holdings, wanted, engine.progress).run(places, roots_of(given)).skipped
    )
    for place, problem in skipped.items():
        if is_fatal(place, len(skipped), places):
            raise VideoError(problem)
    names = {place.path: place.name for place in places if place not in skipped}
    scope = engine.scope_of(encoders, own_quality, given, names)
    if is_large(scope.seen.streams.values()) or is_large(scope.said.streams.values()):
        engine.update_indexes(encoders, engine.progress)
    damaged = ((scope.seen.videos[key].name, s.damage) for key, s in scope.seen.streams.items())
    problems = [f"Skipped {problem}" for problem in skipped.values()]
    _warn_of(problems + [damage_warning(name, damage) for name, damage in damaged if damage])
    scope.warn_if_mute(request.is_for_said)
    return engine.moments(request, scope, chosen, seeing, is_fresh=True)


def _warn_of(problems: Sequence[str]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        warn(problem)
    if (rest := len(problems) - _MOST_WARNINGS) > 0:
        warn(f"{rest} more files are skipped or damaged. `vidspan status --files` lists them.")
