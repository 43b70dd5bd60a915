"""Parts of vidspan that only some users install."""

from collections.abc import Iterator
from contextlib import contextmanager

from vidspan.core.errors import VidspanError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Goes round the imports of such a part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VidspanError(
            f"This needs the package {error.name}. Install it with: pip install 'vidspan[{extra}]'"
        ) from error
