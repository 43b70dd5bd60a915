"""Prepares texts and queries for SQLite's FTS5."""

import re
import unicodedata

# Scripts without spaces, such as Thai and Chinese.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")
_MAX_WORDS = 100  # of a query


def indexed(text: str) -> str:
    """Normalises text for the index. In a script without spaces, each letter becomes a word."""
    letters = "".join(letter if letter.isprintable() else " " for letter in text)
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", letters).casefold())


def expression(query: str, *, in_order: bool) -> str:
    """An FTS5 query for all the words. Each is quoted, so that none is taken for an operator."""
    words = [indexed(word).replace('"', " ") for word in query.split()[:_MAX_WORDS]]
    words = [word for word in words if any(map(str.isalnum, word))] or [""]
    return f'"{" ".join(words)}"' if in_order else " ".join(f'"{word}"' for word in words)
