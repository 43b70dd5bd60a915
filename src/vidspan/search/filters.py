"""Narrows a search by when and with what its videos were recorded, and orders it by time."""

from dataclasses import dataclass
from datetime import UTC, datetime

from vidspan.core.recording import Recording, as_instant
from vidspan.search.scope import Scope
from vidspan.streams.candidate import Candidate


@dataclass(frozen=True)
class RecordingFilter:
    """A bound without a zone is compared with the time that each recording's own clock showed."""

    after: datetime | None = None
    before: datetime | None = None
    camera: str | None = None

    def __bool__(self) -> bool:
        return bool(self.after or self.before or self.camera)

    def narrowed(self, scope: Scope) -> Scope:
        """Leaves out the videos that have no part that passes."""
        if not self:
            return scope
        listing, passing = scope.listing(), set[str]()
        for file in listing.files.values():
            seconds = max((s.seconds for s in listing.streams[file.content].values()), default=0)
            if file.recording is not None and self._passes(file.recording, 0, seconds):
                passing.add(file.path)
        return scope.only(passing.__contains__)

    def keeps(self, moment: Candidate) -> bool:
        return not self or self._passes(moment.video.recording, moment.start, moment.end)

    def doubts(self, scope: Scope) -> list[str]:
        """Says how many videos it cannot judge, or judges by an assumption."""
        files = scope.listing().files.values() if self else ()
        tags = [file.recording for file in files if file.content]
        times = [known.time_at(0) for known in tags if known and (self.after or self.before)]
        has_zone = any(bound and bound.tzinfo for bound in (self.after, self.before))
        counts = {
            "are left out until `vidspan index` reads their time and camera": tags.count(None),
            "are left out, as they state no recording time": times.count(None),
            "are left out, as they name no camera": sum(
                bool(self.camera and known and not known.camera) for known in tags
            ),
            "state no time zone, so their clocks are taken for UTC": sum(
                bool(has_zone and time and not time.tzinfo) for time in times
            ),
        }
        return [f"{n} of these {len(tags)} videos {why}." for why, n in counts.items() if n]

    def _passes(self, recording: Recording, start: float, end: float) -> bool:
        if self.camera and self.camera.casefold() not in recording.camera.casefold():
            return False
        first, last = recording.time_at(start), recording.time_at(end)
        if not (first and last):
            return not (self.after or self.before)
        is_late_enough = not self.after or _like(last, self.after) > self.after
        return is_late_enough and (not self.before or _like(first, self.before) < self.before)


def in_time_order(moments: list[Candidate]) -> list[Candidate]:
    """Sorts by clock time. Moments that have none follow, by file and start."""

    def key(moment: Candidate) -> tuple[datetime, str, float]:
        time = moment.video.recording.time_at(moment.start) or datetime.max.replace(tzinfo=UTC)
        return as_instant(time), moment.video.name, moment.start

    return sorted(moments, key=key)


def _like(time: datetime, bound: datetime) -> datetime:
    return as_instant(time) if bound.tzinfo else time.replace(tzinfo=None)
