"""Compares a query with text that was read from a screen, in which a letter may be wrong."""

import re
import unicodedata
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from vidspan.core.words import UNSPACED, simplified

# A time or a decimal number is one token, so "30" is not found in every minute of a clock.
_TOKEN = re.compile(rf"\d+(?:[.:]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_MIN_MISREAD, _MIN_MISREAD_CODE = 6, 4  # letters; shorter words differ by one from many others


class Likeness(Enum):
    EXACT = auto()
    MISREAD = auto()
    OTHER_NUMBER = auto()  # a digit or a lone letter differs, which is seldom a misreading


class Match(NamedTuple):
    likeness: Likeness
    first_line: int
    last_line: int


def tokens(text: str) -> list[str]:
    """Words and numbers, without case, accents, punctuation or separators of thousands."""
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    bare = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", bare))
    return _TOKEN.findall(simplified(unicodedata.normalize("NFC", bare)))


def gist(text: str) -> str:
    """The words that carry a passage's meaning, which a ticking clock leaves unchanged."""
    words = " ".join(word for word in text.split() if not any(map(str.isdigit, word)))
    return words if len(tokens(words)) > 1 else ""


class Phrase:
    """A query. Spaces do not count, as OCR drops and adds them, but it spans whole tokens."""

    def __init__(self, query: str) -> None:
        self.letters = "".join(parts := tokens(query))
        self._breaks = set(accumulate(map(len, parts), initial=0))
        is_code = any(map(str.isdigit, self.letters)) and any(map(str.isalpha, self.letters))
        self._may_differ = len(self.letters) >= (_MIN_MISREAD_CODE if is_code else _MIN_MISREAD)

    @property
    def parts(self) -> list[str]:
        """Strings of which every match has at least one: a wrong letter spoils only one half."""
        half = len(self.letters) // 2
        return [self.letters[:half], self.letters[half:]] if self._may_differ else [self.letters]

    def find_in(self, passage: str) -> Match | None:
        """Returns the best match, and among equals the first."""
        found = [(n, token) for n, line in enumerate(passage.split("\n")) for token in tokens(line)]
        letters = "".join(token for _, token in found)
        line_of = [number for number, token in found for _ in token]
        starts = list(accumulate((len(token) for _, token in found), initial=0))
        ends = set(starts)
        if ":" in self.letters:  # 10:30 is found in 10:30:15
            ends |= {colon.start() for colon in re.finditer(":", letters)}
        matches = [
            Match(likeness, line_of[start], line_of[end - 1])
            for start in starts
            for end in ends & {start + len(self.letters) + extra for extra in (-1, 0, 1)}
            if (likeness := self._likeness(letters[start:end]))
            and (likeness is not Likeness.EXACT or self._is_spaced_alike(start, end, starts))
        ]
        return min(matches, key=lambda match: match.likeness.value, default=None)

    def _is_spaced_alike(self, start: int, end: int, starts: list[int]) -> bool:
        """Spaces may be lost or gained, but not moved: "the man" is not in "them an"."""
        breaks = {at - start for at in [*starts, end] if start <= at <= end}
        return breaks <= self._breaks or breaks >= self._breaks

    def _likeness(self, read: str) -> Likeness | None:
        if read == self.letters:
            return Likeness.EXACT
        if not self._may_differ:
            return None
        from rapidfuzz.distance import Levenshtein  # here, or every search would wait for it

        if len(edits := Levenshtein.editops(self.letters, read)) > 1:
            return None
        (only,) = edits
        edit, at, in_read = only.tag, only.src_pos, only.dest_pos
        is_word = {at, at + 1} <= self._breaks  # as the B of "option B"
        if is_word and edit == "delete":
            return None
        lost = "" if edit == "insert" else self.letters[at]
        differing = lost + ("" if edit == "delete" else read[in_read])
        is_other = differing.isdigit() or (is_word and differing.isalpha())
        return Likeness.OTHER_NUMBER if is_other else Likeness.MISREAD
