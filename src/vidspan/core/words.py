"""What counts as a word, in any script."""

import re
from functools import cache
from typing import Any, Literal

# The ranges of scripts without spaces: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\U00020000-\U0003ffff"
# Python's \w leaves out marks, such as the vowel signs of Indian scripts.
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u0900-\u0dff"
WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|\w[\w'\u2019{_MARKS}]*")

# How a text has a query's words. "across" is a phrase that runs on into the next text.
Order = Literal["phrase", "any", "across"]

_HAN = re.compile(r"[\u3400-\u9fff\U00020000-\U0003ffff]")


def simplified(text: str) -> str:
    """Turns Traditional Chinese into Simplified, so that either finds the other.

    It goes letter by letter, or a word could differ between a query and a sentence that has it.
    """
    return text if text.isascii() else _HAN.sub(lambda letter: _simplified(letter[0]), text)


@cache
def _simplified(letter: str) -> str:
    return str(_converter().convert(letter))


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
