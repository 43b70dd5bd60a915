"""Find the moment in a video that a sentence describes.

The names here are the whole of the Python interface. Everything in the subpackages is private.
"""

from typing import TYPE_CHECKING

from vidspan.core.errors import VidspanError, VidspanWarning
from vidspan.core.moment import Moment

__all__ = ["Moment", "VidspanError", "VidspanWarning", "find"]

if TYPE_CHECKING:
    from vidspan.api.finding import find
else:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that commands that never decode a video start quickly.
        if name == "find":
            from vidspan.api.finding import find

            return find
        raise AttributeError(f"module 'vidspan' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
