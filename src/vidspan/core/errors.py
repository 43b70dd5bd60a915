"""The one error and the one warning that vidspan gives its users."""

import re
import warnings
from collections.abc import Sequence


class VidspanError(Exception):
    """Bad input, or a fault outside vidspan. The message names the cause and the remedy."""


class VidspanWarning(UserWarning):
    """The work went on, but the result may be less than what was asked for."""


class VideoError(VidspanError):
    """One video cannot be used. Work on other videos can go on."""


class UnusableVideoError(VideoError):
    """The fault is in the file's content, so trying again cannot help."""


def warn(message: str) -> None:
    warnings.warn(message, VidspanWarning, stacklevel=2)


def reason(error: BaseException) -> str:
    """The cause in one line, without the error number and path that the system adds."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")


def excerpt(value: object, length: int = 60) -> str:
    """A user's value, quoted and short enough for a message."""
    text = repr(value)
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Text on one line, with nothing in it that a terminal would obey or XML refuse."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]",
        lambda found: ascii(found[0])[1:-1],
        text,
    )


def some_of(names: Sequence[object], shown: int = 5) -> str:
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(excerpt(name) for name in names[:shown]) + rest
