"""The ways in which a moment is found, each of which the ranker trusts differently."""

from enum import IntEnum


class Method(IntEnum):
    WHOLE = 0  # by a model that takes any footage, or by a stream other than the frames
    SCENE = 1  # within one topic or scene
    EVENT = 2  # from the crops of a still camera
    WORDS = -1  # the query's very words are there, which is no chance match
