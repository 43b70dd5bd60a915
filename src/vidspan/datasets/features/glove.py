"""GloVe word vectors for sentences."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.features import Tokens
from vidspan.core.files import check_file
from vidspan.core.spans import Floats

_UNKNOWN = "?"  # stands in for a sentence with no words


def glove_tokens(path: Path, sentences: Sequence[str]) -> list[Tokens]:
    """Looks up each word, in lower case and without punctuation. Unknown words are zeros."""
    split = [tuple(re.findall(r"[^\W_]+", s.lower())) or (_UNKNOWN,) for s in sentences]
    vectors, dim = _read(path, {word for words in split for word in words})
    absent = np.zeros(dim, np.float32)
    return [Tokens(words, np.array([vectors.get(w, absent) for w in words])) for words in split]


def _read(path: Path, wanted: set[str]) -> tuple[dict[str, Floats], int]:
    """Returns the wanted words' vectors and their dim. Other lines, maybe millions, go unparsed."""
    check_file(path)
    vectors, dim = {}, 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            word, _, rest = line.partition(" ")
            if number == 1 and word.isdigit() and rest.strip().isdigit():
                continue  # word2vec's header
            dim = dim or len(rest.split())
            if word not in wanted or len(numbers := rest.split()) > dim:
                continue  # the 840B file has a few entries with spaces in them
            try:
                vectors[word] = np.array(numbers, np.float32).reshape(dim)
                if not np.isfinite(vectors[word]).all():
                    raise ValueError
            except ValueError:
                raise VidspanError(
                    f"{path}, line {number}: expected a word and {dim} numbers. "
                    "Give a complete GloVe file."
                ) from None
    if not vectors:
        raise VidspanError(f"{path}: it has none of the queries' words. Give a GloVe text file.")
    return vectors, dim
