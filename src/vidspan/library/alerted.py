"""What a standing query has reported, so that a restart repeats nothing and misses nothing."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from vidspan.core.errors import VidspanError, reason
from vidspan.core.files import read_versioned, write_versioned, writing_to
from vidspan.core.tracks import Box

FORMAT_VERSION, FOLDER = 1, "alerts"


class Report(NamedTuple):
    """A reported moment's span in one file."""

    query: str | None
    start: float
    end: float
    box: Box | None  # where its thing was in the middle of that span, if it is of one thing


@dataclass
class Alerted:
    since: float = field(default_factory=time.time)  # footage from before the first start is old
    searched: dict[str, str] = field(default_factory=dict)  # each finished path's size and time
    reports: dict[str, list[Report]] = field(default_factory=dict)  # by path

    @classmethod
    def read(cls, file: Path) -> Self:
        stored = read_versioned(file, FORMAT_VERSION)
        try:
            reports = {
                path: [Report(*one) for one in each] for path, each in stored["reports"].items()
            }
            return cls(float(stored["since"]), dict(stored["searched"]), reports)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise VidspanError(
                f"{file}: it is damaged ({reason(error)}). Delete it to start this watch anew."
            ) from error

    def write(self, file: Path) -> None:
        with writing_to(file):
            write_versioned(file, FORMAT_VERSION, asdict(self))


def file_for(home: Path, question: object) -> Path:
    """Each question, with its paths and options, has a file of its own."""
    digest = hashlib.sha256(json.dumps(question, default=str, sort_keys=True).encode())
    return home / FOLDER / f"{digest.hexdigest()[:16]}.json"
