"""Text as SQLite's full-text search is to see it."""

import re
import unicodedata

_UNSPACED = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]"
)  # as Thai, Chinese
_MOST_WORDS = 100  # of a query


def indexed(text: str) -> str:
    """Where a script has no spaces, each letter counts as a word."""
    letters = "".join(letter if letter.isprintable() else " " for letter in text)
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", letters).casefold())


def expressions(query: str) -> tuple[str, str]:
    """For the words in this order, and in any. Each is quoted, so none is taken for an operator."""
    words = [indexed(word).replace('"', " ") for word in query.split()[:_MOST_WORDS]]
    words = [word for word in words if any(map(str.isalnum, word))] or [""]
    return f'"{" ".join(words)}"', " ".join(f'"{word}"' for word in words)
