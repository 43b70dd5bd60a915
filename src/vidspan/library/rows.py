"""The vectors by which a stream is looked up."""

from typing import NamedTuple

import numpy as np

from vidspan.core.features import unit_length
from vidspan.core.spans import Floats, Indices
from vidspan.library.array_file import Contents

VERSION = 1  # part of the vector index's name; raise it when rows change
_LONGEST_SECONDS = 12.0
_LEAST_LIKENESS = 0.8  # of neighbouring clips that share a row


class Rows(NamedTuple):
    vectors: Floats  # (rows, width), of unit length
    places: Indices  # (rows,): the number of the line, or of the clip in the middle


def rows_of(contents: Contents) -> Rows:
    """Each line is a row. Like clips share one, which halves the index and evens out noise."""
    embeddings = contents.arrays["embeddings"].astype(np.float32)
    if "edges" not in contents.arrays:
        return Rows(embeddings, np.arange(len(embeddings)))
    is_first = np.append(True, np.vecdot(embeddings[1:], embeddings[:-1]) < _LEAST_LIKENESS)
    starts = contents.arrays["edges"][:-1]
    into_the_run = starts - starts[is_first][np.cumsum(is_first) - 1]
    is_first[1:] |= np.diff(into_the_run // _LONGEST_SECONDS) > 0
    firsts = np.flatnonzero(is_first)
    stops = np.append(firsts[1:], len(embeddings))
    sums = [embeddings[first:stop].sum(axis=0) for first, stop in zip(firsts, stops, strict=True)]
    return Rows(unit_length(np.array(sums)), (firsts + stops) // 2)
