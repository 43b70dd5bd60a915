"""What every verifier is asked, and how its answer is read."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from vidspan.core.progress import Progress
from vidspan.media.images import ImageSpec, Pixels

_MAX_CHARACTERS = 500  # of a sentence
_LONG_SIDE = 768  # pixels
# Angle brackets could spell a model's control tokens, and quotation marks could end the quotation.
_HARMLESS = str.maketrans({"<": "(", ">": ")", '"': "'"})


class VerifierError(Exception):
    """A verifier gave no answer. The message is the cause, without a full stop."""


class Verifier(ABC):
    """Thread-safe. Nothing is downloaded or loaded before `prepare`."""

    name: str  # for messages, so it holds no secret

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Does slow one-off setup."""

    def image_spec(self, aspect: float) -> ImageSpec:
        """The size at which it sees a frame whose width is `aspect` times its height."""
        width, height = (max(round(_LONG_SIDE * min(side, 1)), 1) for side in (aspect, 1 / aspect))
        return ImageSpec(width, height)

    @abstractmethod
    def log_odds(self, image: Pixels, sentence: str) -> float:
        """Of "yes" against "no", as its answer to `question`. They may be infinite."""


def question(sentence: str) -> str:
    text = " ".join(sentence.split())[:_MAX_CHARACTERS].translate(_HARMLESS)
    text = text.encode(errors="replace").decode()  # arguments may hold undecodable bytes
    return f'Does this image show "{text}"? Answer yes or no.'


def first_word(text: str) -> str:
    """In lower case, and without the marks round it, as in "**Yes**"."""
    words = re.findall(r"[^\W_]+", text.lower())
    return words[0] if words else ""


def yes_against_no(tokens: Iterable[tuple[str, float]]) -> float | None:
    """The log-odds, from the likeliest tokens and their log-probabilities. None without either."""
    totals = {"yes": -np.inf, "no": -np.inf}
    for token, log_probability in tokens:
        if (word := first_word(token)) in totals:
            totals[word] = np.logaddexp(totals[word], log_probability)
    return float(totals["yes"] - totals["no"]) if np.isfinite(max(totals.values())) else None
