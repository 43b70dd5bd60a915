"""Errors and warnings, and helpers for their messages."""

import errno
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar


class VidspanError(Exception):
    """Bad input or an external failure. The message names the cause and the remedy."""


class VidspanWarning(UserWarning):
    """The work continued, but the result may be incomplete."""


class VideoError(VidspanError):
    """One video cannot be used. Other videos are unaffected."""


class UnusableVideoError(VideoError):
    """The video's content is bad, so retrying cannot help."""


class NotFoundError(VidspanError):
    """A client named a video, folder, image or model that the server does not have."""


class ConflictError(VidspanError):
    """A client's change is refused, as it rests on something that has changed since."""


class ModelUnavailableError(VidspanError):
    """A pretrained model cannot be downloaded or loaded right now."""


class BadValueError(Exception):
    """An invalid value, with its remedy. The file reader adds the location."""


_collected: ContextVar[tuple[list[str], ...]] = ContextVar("collected", default=())


@contextmanager
def collecting_warnings(into: list[str]) -> Iterator[None]:
    """Also appends this context's warnings to a list. Python's own way is not thread-safe."""
    token = _collected.set((*_collected.get(), into))
    try:
        yield
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    for collected in _collected.get():
        collected.append(message)
    warnings.warn(message, VidspanWarning, stacklevel=2)


def reason(error: BaseException) -> str:
    """The cause in one line, without the errno and path that the OS adds."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")


def is_passing(error: BaseException) -> bool:
    """Whether the system failed to do something, which proves nothing about a file's content."""
    quoted = re.search(r"\(os error (\d+)\)", str(error))  # by libraries in Rust
    number = int(quoted[1]) if quoted else getattr(error, "errno", None)
    of_content = (None, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)
    return isinstance(error, MemoryError) or number not in of_content


def excerpt(value: object, length: int = 60) -> str:
    """A value's repr, shortened for a message."""
    text = repr(value)
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Escapes line breaks, terminal control codes and characters that XML forbids."""
    unsafe = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"
    return re.sub(unsafe, lambda match: ascii(match[0])[1:-1], text)


def some_of(names: Sequence[object], shown: int = 5) -> str:
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(excerpt(name) for name in names[:shown]) + rest


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turns a failed import of an optional dependency into advice on how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VidspanError(
            f"This needs the package {error.name}. Install it with: pip install 'vidspan[{extra}]'"
        ) from error
