"""Makes the notes of a search: the videos that it left out, and what it could not understand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from vidspan.api.notes import Kind, Note, counted, links_passed_over, named
from vidspan.api.request import Request
from vidspan.core.errors import VideoError
from vidspan.library.extraction.extractor import damage_warning
from vidspan.search.coverage import Coverage
from vidspan.search.filters import RecordingFilter
from vidspan.search.pages import Page
from vidspan.search.scope import MissingFileError, Scope
from vidspan.search.verifying import SecondLook
from vidspan.streams.candidate import Candidate
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import IndexOptions, Remark, StreamSpec
from vidspan.streams.speech import stream as speech

_NEGATION = re.compile(r"\b(no|nobody|not|without)\b", re.IGNORECASE)
_ORDER = re.compile(r"\w\W+then\b", re.IGNORECASE)  # after something
_NEGATION_HINT = Note(
    'A query finds what it names, even after "no", "not" or "without".',
    kind="not",
    remedy="To leave something out, give it to --not (`exclude` in Python).",
    is_warning=True,
)
_DENIAL_HINT = Note(
    "This asks for what is not there, which is found only as a scene in which a still camera saw "
    "nothing. Other footage gets no match.",
    kind="not",
    remedy="Say what is there, and give what must be missing to --not (`exclude` in Python).",
)
_ORDER_HINT = Note(
    'The order of events around "then" is ignored.',
    kind="then",
    remedy="Give what follows to --then (`then` in Python).",
    is_warning=True,
)
_REMEDIES: dict[Kind, str] = {
    "offline": "Plug in the drive, or drop what is gone with `vidspan forget`.",
    "changed": "`vidspan index` catches up.",
    "unindexed": "`vidspan index` catches up.",
    "unusable": "`vidspan status --files` says why.",
}


def left_out(coverage: Coverage, scope: Scope) -> Iterator[Note]:
    """Counts and names the videos that could not be searched at all."""
    causes: list[tuple[Kind, str, list[str]]] = [
        ("offline", "offline", coverage.offline),
        ("changed", "changed since indexing", coverage.changed),
        ("unindexed", "not indexed yet", coverage.unindexed),
        ("unusable", "unusable", coverage.unusable),
    ]
    for kind, cause, paths in causes:
        if paths:
            yield _not_searched(kind, cause, _names(paths, scope))
    if coverage.links_out:
        yield Note(links_passed_over(coverage.links_out))
    if coverage.problems:
        more = len(coverage.problems) - 1
        yield Note(coverage.problems[0] + (f" So are {more:,} more." if more else ""))
    if not coverage.is_finished:
        yield Note("The folders are too large to check for new videos at each search.")


def lacking(
    streams: Sequence[StreamSpec], match: str, scope: Scope, coverage: Coverage
) -> Iterator[Note]:
    """Counts and names the videos without a stream that is searched."""
    total = len(scope.usable) - len(scope.usable & coverage.absent)
    for stream in streams:
        paths = [path for path in scope.index(stream).lacking if path not in coverage.absent]
        if not (names := _names(paths, scope)):
            continue
        if not stream.if_missing:
            yield _not_searched("unindexed", "no frames are indexed with this encoder", names)
            continue
        has_none = len(names) == total
        who = (
            "None of these videos has"
            if has_none
            else f"{len(names):,} of these {total:,} videos lack"
        )
        text = f"{who} {stream.if_missing}: {named(names)}."
        # It is usual for some videos to have no speech, and "any" asks only for what is stored.
        is_warning = match != "any" and (has_none or stream.is_optional)
        yield Note(text, kind="stream", remedy=stream.how_to_add, is_warning=is_warning)


def of_recording_filter(wanted: RecordingFilter, scope: Scope, passing: Scope) -> Iterator[Note]:
    yield from (Note(doubt, is_warning=True) for doubt in wanted.doubts(scope))
    if wanted and scope.usable and not passing.usable:
        what = " ".join(
            [
                *["in that range"] * bool(wanted.after or wanted.before),
                *["with that camera"] * bool(wanted.camera),
            ]
        )
        yield Note(f"None of these videos was recorded {what}.", kind="undated")


def without_tracks(request: Request, options: IndexOptions, scope: Scope) -> Iterator[Note]:
    if request.where and not scope.index(RegionStream(options)).has_rows:
        text = "Only a still camera's videos have tracks, which a zone or a direction needs"
        yield Note(f"{text}, and none of these has any.", is_warning=True)


def damaged(streams: Sequence[StreamSpec], scope: Scope) -> Iterator[Note]:
    damages = {}
    for index in map(scope.index, streams):
        for table in index.tables.values():
            for key in table.keys_with_damage:
                with suppress(MissingFileError):
                    damages[index.video(key).name] = table[key].damage
    if len(damages) == 1:
        yield Note(damage_warning(*damages.popitem()), is_warning=True)
    elif names := sorted(damages):
        cause = "truncated or damaged, so only what could be decoded is searched"
        yield Note(f"{len(names):,} videos are {cause}: {named(names)}.", is_warning=True)


def caveats(moments: Iterable[Candidate]) -> Iterator[Note]:
    for video in dict.fromkeys(moment.video for moment in moments):
        if video.recording.caveat:
            yield Note(f"{video.path}: {video.recording.caveat}")


def causes_of_silence(streams: Iterable[StreamSpec], scope: Scope) -> Iterator[str]:
    """Repeats what indexing noted about a stream, if no video has anything in it."""
    for stream in streams:
        if stream.if_missing and not scope.index(stream).has_rows:
            for file in scope.listing().files.values():
                yield from file.links[stream.kind].notes if stream.kind in file.links else ()


def without_remarks(problems: Iterable[str]) -> list[str]:
    return [problem for problem in problems if not isinstance(problem, Remark)]


def partial_results(count: int) -> list[Note]:
    """`count` is the number of videos that have only a draft."""
    videos = "one video has" if count == 1 else f"{count:,} videos have"
    text = (
        f"These results are partial: {videos} only been glanced at so far. Moments may be "
        "missing, and their times and scores are rough."
    )
    return [Note(text)] if count else []


def hints(request: Request, *, is_denial: bool) -> Iterator[Note]:
    """Names the options for what the image encoder cannot read in a sentence."""
    if request.query and request.match in FrameStream.matches:
        if is_denial:
            yield _DENIAL_HINT
        elif not request.exclude and _NEGATION.search(request.query):
            yield _NEGATION_HINT
        if not request.then and _ORDER.search(request.query):
            yield _ORDER_HINT


def exclusions(excluded: Iterable[Candidate], page: Page) -> Iterator[Note]:
    """Counts the moments that `--not` removed on the way to this page."""
    latest = {(m.video.content, m.best_time): True for m in excluded}
    latest |= {(m.video.content, m.best_time): m.is_excluded for m in page.candidates}
    if count := sum(latest.values()):
        yield Note(f"{counted(range(count), 'moment')} left out for matching what is excluded.")


def of_second_look(look: SecondLook, page: Page) -> Iterator[Note]:
    """Says what the verifier refused, and what it could not check."""
    if page.refused:
        text = f"{counted(range(page.refused), 'moment')} left out after a second look."
        yield Note(text, kind="refused", remedy="--verify off skips that (`verify` in Python).")
    unchecked = {
        moment.video for moment in page.candidates if not (moment.is_verified or moment.is_accepted)
    }
    if look.failure and unchecked:
        yield Note(f"{look.failure}, so some results are not verified.", is_warning=True)
    if names := sorted(video.name for video in unchecked & look.unreadable):
        yield Note(f"{counted(names)} not verified, as no frame could be read: {named(names)}.")


def doubtful_quotes(
    moments: Iterable[Candidate], streams: Sequence[StreamSpec], scope: Scope
) -> Iterator[Note]:
    """Names the videos whose quoted speech may never have been said."""
    quotes = {moment.video: moment.said for moment in moments if moment.said}
    for stream in (s for s in streams if isinstance(s, speech.SpeechStream)):
        for video, said in quotes.items():
            index = scope.video(video).index(stream)
            with suppress(MissingFileError, VideoError):
                if any(speech.is_doubtful(said, index.open(key)) for key in index.videos):
                    text = f"{video.name}: {speech.MAY_BE_INVENTED}"
                    yield Note(text, kind="transcript", remedy=speech.TRANSCRIBE_AGAIN)


def _not_searched(kind: Kind, cause: str, names: Sequence[str]) -> Note:
    text = f"{counted(names)} not searched ({cause}): {named(names)}."
    return Note(text, kind=kind, remedy=_REMEDIES[kind])


def _names(paths: Iterable[str], scope: Scope) -> list[str]:
    return [scope.name_of(path) or path for path in paths]
