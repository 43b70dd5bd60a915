"""Prepares texts and queries for SQLite's FTS5."""

import re
import unicodedata

from vidspan.core.words import UNSPACED, Order, simplified

# Korean has spaces, but joins its particles to the word before.
_LETTER_BY_LETTER = re.compile(rf"[{UNSPACED}\uac00-\ud7a3]")
# What writers add or leave out at will. FTS5 itself ignores only the accents of Latin letters.
_OPTIONAL = re.compile(
    r"""[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]  # Hebrew points
    | [\u0640\u064b-\u0652\u0670]  # Arabic vowels, and the stroke that stretches a word
    | (?<=[\u0370-\u03ff])[\u0300-\u036f]+ | (?<=\u0435)\u0308  # Greek accents; Russian yo
    | [\u00ad\u200d\ufe00-\ufe0f] | (?<=[\u0900-\u0dff])\u200c  # hints for drawing
    """,
    re.VERBOSE,
)
_MAX_WORDS = 100  # of a query


def indexed(text: str) -> str:
    """Normalises text for the index. In a script without spaces, each letter becomes a word."""
    bare = unicodedata.normalize(
        "NFC", _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    )
    letters = "".join(letter if letter.isprintable() else " " for letter in simplified(bare))
    return _LETTER_BY_LETTER.sub(r" \g<0> ", letters)


def expression(query: str, order: Order) -> str:
    """An FTS5 query for all the words. Each is quoted, so that none is taken for an operator."""
    words = [indexed(word).replace('"', " ") for word in query.split()[:_MAX_WORDS]]
    words = [word for word in words if any(map(str.isalnum, word))] or [""]
    phrase = f'"{" ".join(words)}"'
    if order == "any":
        return " AND ".join(f'text: "{word}"' for word in words)
    return f"text: {phrase}" if order == "phrase" else f"pair: {phrase} NOT text: {phrase}"
