"""Find the moment in a video that a sentence describes.

The names here are the whole of the Python interface. Everything in the subpackages is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vidspan.api.moment import Moment, Moments
from vidspan.core.errors import VidspanError, VidspanWarning

__all__ = [
    "Library",
    "Moment",
    "Moments",
    "VidspanError",
    "VidspanWarning",
    "export",
    "find",
    "watch",
]

if TYPE_CHECKING:
    from vidspan.api.exporting import export
    from vidspan.api.finding import find, watch
    from vidspan.api.library import Library
else:
    # Imported on first use, so that commands that never decode a video start quickly.
    _MODULES = {"export": "exporting", "find": "finding", "watch": "finding", "Library": "library"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'vidspan' has no attribute {name!r}")
        return getattr(import_module(f"vidspan.api.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
