"""A process that runs the default model for a server, until its input ends.

It reads pickled `Task`s from its parent, and answers each with the groundings.
"""

import pickle
import sys
from typing import NamedTuple

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.machine import limit_cores
from vidspan.models.auto.checkpoint import shipped_auto


class Task(NamedTuple):
    """Videos are known by number, so that each is sent and prepared only once."""

    new: dict[int, VideoFeatures]
    kept: list[int]  # all that the server still holds
    videos: list[int]
    queries: list[QueryFeatures]
    moments: int


def main() -> None:
    limit_cores(1)
    model, known = shipped_auto(), dict[int, VideoFeatures]()
    while True:
        try:
            task: Task = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        known |= task.new
        known = {number: known[number] for number in task.kept}
        videos = [known[number] for number in task.videos]
        pickle.dump(model.ground_each(videos, task.queries, task.moments), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
