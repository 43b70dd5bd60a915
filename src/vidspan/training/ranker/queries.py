"""The queries that labels lack: broad ones, which describe many moments, and nonsense."""

import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from vidspan.core.spans import Floats
from vidspan.models.auto.words import PEOPLE, SUBJECTS
from vidspan.models.content_words import content_words
from vidspan.models.ranker.ranker import is_broad

_TRUE_SHARE = 0.1  # of a moment's sentences, that must have all of a query's words
_MAX_WORDS = 4
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "1234567890", string.ascii_lowercase)


def broad_queries(sentences: Iterable[str], count: int) -> list[str]:
    """The commonest short phrases that begin a sentence or follow an article, and single words."""
    words, phrases = Counter[str](), Counter[str]()
    for sentence in sentences:
        words.update(content := content_words(sentence))
        split = sentence.lower().split()
        for first in (n for n, word in enumerate(split) if n == 0 or word in ("a", "an")):
            parts = (split[first:stop] for stop in range(first + 2, first + _MAX_WORDS + 1))
            phrases.update({" ".join(part) for part in parts if part[-1] in content})
    short = [text for text, _ in phrases.most_common() if is_broad(text)][: count // 2]
    return short + [word for word, _ in words.most_common(count - len(short))]


def rare_words(sentences: Iterable[str], count: int) -> list[str]:
    """Names, jargon and misspellings, which must not pass for nonsense."""
    words = Counter(word for sentence in sentences for word in content_words(sentence))
    rare = sorted(word for word, times in words.items() if times <= 2 and word.isalpha())
    return rare[:: max(len(rare) // count, 1)][:count]


def nonsense(count: int) -> list[str]:
    """Random letters, runs along a keyboard, fingers that drum on a few keys, and punctuation."""
    generator = np.random.default_rng(0)

    def word() -> str:
        length, keys = generator.integers(4, 13), list(generator.choice(_KEYS[:4]))
        match generator.integers(5):
            case 0:
                first = generator.integers(3)
                return "".join(keys[first : first + length])
            case 1:
                return "".join(generator.choice(keys, length))
            case 2:
                return "".join(np.resize(generator.choice(keys, generator.integers(1, 5)), length))
            case _:
                return "".join(generator.choice(list(_KEYS[-1]), length))

    texts = (" ".join(word() for _ in range(generator.choice([1, 1, 2, 3]))) for _ in range(count))
    marks = (
        "".join(generator.choice(list(string.punctuation), n % 6 + 2)) for n in range(count // 10)
    )
    return list(dict.fromkeys([*texts, *marks]))


def describes(queries: Sequence[str], moments: Sequence[Sequence[str]]) -> Floats:
    """(queries, moments), from each moment's sentences: 1 for yes, 0 for no, NaN for unclear."""
    having: dict[str, set[tuple[int, int]]] = {}
    for moment, sentences in enumerate(moments):
        for number, sentence in enumerate(sentences):
            for word in content_words(sentence):
                for concept in {_concept(word), SUBJECTS.get(word, word)}:
                    having.setdefault(concept, set()).add((moment, number))
    shares = np.zeros((len(queries), len(moments)))
    for row, query in zip(shares, queries, strict=True):
        each = [having.get(_concept(word), set()) for word in content_words(query)]
        for moment, _ in set.intersection(*each) if each else ():
            row[moment] += 1 / len(moments[moment])
    return np.where(shares >= _TRUE_SHARE - 1e-9, 1.0, np.where(shares > 0, np.nan, 0.0))


@cache
def _concept(word: str) -> str:
    return PEOPLE.get(word) or SUBJECTS.get(word) or word.removesuffix("s")
