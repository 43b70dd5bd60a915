"""Joins retrieved segments to the rest of their recordings, so that moments can cross files."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from vidspan.search.grounding import features_of
from vidspan.search.recordings import Recordings
from vidspan.streams.candidate import Candidate, Chain
from vidspan.streams.joining import joined

MARGIN_SECONDS = 120.0  # of a recording, on each side of a segment. It decides only what is read.


def across_files(
    segments: list[Candidate], recordings: Recordings, whole: Callable[[str], Candidate]
) -> list[Candidate]:
    """`whole` gives a file as one segment. Segments of other videos stay as they are."""
    following = dict[str, str]()
    for segment in segments:
        path, seconds_after = segment.video.path, segment.video.duration - segment.end
        earlier = list(recordings.leading_to(path, MARGIN_SECONDS - segment.start))
        later = recordings.following(path, MARGIN_SECONDS - seconds_after)
        following |= pairwise([*reversed(earlier), path, *later])
    if not following:
        return segments
    chained = {*following, *following.values()}
    frontier = {segment.video.path for segment in segments if segment.is_frontier}
    known = {s.video.path: s for s in segments if s.end - s.start >= s.video.duration - 1e-6}
    results = [segment for segment in segments if segment.video.path not in chained]
    for first in sorted(following.keys() - following.values()):
        paths = [first]
        while paths[-1] in following:
            paths.append(following.pop(paths[-1]))
        files = [known.get(path) or whole(path) for path in paths]
        features = joined(list(map(features_of, files)), is_continuous=True)
        videos = [file.video._replace(duration=file.end) for file in files]
        segment = replace(files[0], end=features.duration, features=features, chain=Chain(videos))
        results.append(replace(segment, is_frontier=not frontier.isdisjoint(paths)))
    return results
