"""The words of an English sentence that carry its meaning."""

import re

_FUNCTION_WORDS = re.compile(
    "an?|the|is|are|was|were|be|being|of|in|on|at|to|and|with|for|from|by|as|into|about|while|"
    "his|her|its|their|he|she|it|they|some|this|that|there|then"
)


def content_words(sentence: str) -> tuple[str, ...]:
    """In order and in lower case, each once."""
    words = dict.fromkeys(re.findall(r"\w+", sentence.lower()))
    return tuple(word for word in words if not _FUNCTION_WORDS.fullmatch(word))
