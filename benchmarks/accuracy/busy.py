"""Counts the passes of generated busy scenes that `find` lists, and checks zones and directions.

    python -m benchmarks.accuracy.busy BUSY

BUSY is the folder that `benchmarks.data.busy` made. A listed moment is of the pass whose way its
track follows best, if their mean IoU is 0.3 or more.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common.questions import read_lines
from vidspan.api.engine import Engine, Model
from vidspan.api.finding import indexed_scope
from vidspan.api.request import Request
from vidspan.api.videos import checked_videos
from vidspan.core.progress import stderr_progress
from vidspan.core.spans import RIGHT_IOU, iou
from vidspan.core.tracks import Track, box_centre, box_iou
from vidspan.library.store.feature_store import default_home
from vidspan.search.where import DIRECTIONS, Where
from vidspan.streams.candidate import Candidate
from vidspan.streams.spec import IndexOptions

_QUERIES = {"PERSON": "a person goes by", "VEHICLE": "a car goes by"}  # neither was fitted on
_ZONES = [(0.0, 0.0, 0.25, 1.0), (0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 1.0, 0.15)]


def way_of(one: dict) -> Track:
    return Track(np.array(one["times"]), np.array(one["boxes"]))


def pass_of(moment: Candidate, passes: list[dict]) -> int | None:
    if not (track := moment.track):
        return None
    fits = [box_iou(way_of(one).at(track.times).clip(0, 1), track.boxes).mean() for one in passes]
    return int(np.argmax(fits)) if max(fits) >= 0.3 else None


def enters(zone: tuple[float, ...], one: dict) -> bool:
    """Whether its middle is in the zone for a second."""
    times = np.arange(*one["span"], 0.1)
    centres = box_centre(way_of(one).at(times))
    return ((zone[:2] <= centres) & (centres <= zone[2:])).all(axis=1).sum() >= 10


def tally(search: Callable[[Where], list[Candidate]], passes: list[dict], counts: Counter) -> None:
    moments = search(Where())
    listed = [pass_of(moment, passes) for moment in moments]
    counts["moments"] += len(moments)
    counts["moments of no such pass"] += listed.count(None)
    for number, one in enumerate(passes):
        spans = [(m.start, m.end) for m, own in zip(moments, listed, strict=True) if own == number]
        is_once = len(spans) == 1 and iou(np.array(spans[0]), np.array(one["span"])) >= RIGHT_IOU
        counts.update(passes=1, once=int(is_once), missed=int(not spans))

    def kept_by(where: Where) -> set[int | None]:
        return {pass_of(moment, passes) for moment in search(where)}

    by_way = {way: kept_by(Where(moving=way)) for way in DIRECTIONS}
    by_zone = {zone: kept_by(Where(zone=zone)) for zone in _ZONES}
    for number, one in enumerate(passes):
        ways = {way for way, kept in by_way.items() if number in kept}
        counts["every direction right"] += ways == set(one["moving"])
        counts["its main direction, and not the opposite"] += one["moving"][0] in ways and not (
            {"left", "right"} <= ways or {"up", "down"} <= ways
        )
        zones = {zone for zone, kept in by_zone.items() if number in kept}
        sure = {zone for zone in _ZONES if enters(zone, one)}
        possible = {z for z in _ZONES if len(Where(zone=z).stretches(way_of(one), *one["times"]))}
        counts["every zone right"] += sure <= zones <= possible


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("busy", type=Path)
    folder = parser.parse_args().busy
    engine, model = Engine(default_home(), stderr_progress()), Model.load(None, None)
    searchers = dict(
        zip(_QUERIES, engine.searchers(list(map(Request, _QUERIES.values())), model), strict=True)
    )
    groups, counts = defaultdict(list), Counter()
    for one in read_lines(Path(f"{folder}-passes.jsonl")):
        groups[one["vid"], one["kind"]].append(one)

    def search(video: str, kind: str, where: Where) -> list[Candidate]:
        paths, options = [str(folder / f"{video}.mp4")], IndexOptions(model.encoders)
        scope = indexed_scope(engine, paths, checked_videos(paths), options, match="seen")
        request = Request(_QUERIES[kind], all=True, where=where)
        return engine.search(request, searchers[kind], scope).moments()

    for key, passes in groups.items():
        tally(partial(search, *key), passes, counts)
    for name, count in counts.items():
        total = counts["moments" if name.startswith("moments") else "passes"]
        print(f"{name}: {count} ({count / total:.0%})")


if __name__ == "__main__":
    main()
