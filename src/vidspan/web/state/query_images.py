"""An in-memory cache of the latest images that clients sent to search with."""

import hashlib
import io
import threading
from contextlib import suppress

from cachetools import FIFOCache
from PIL import Image

from vidspan.core.errors import NotFoundError
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.media.stills import read_image
from vidspan.web.state.video_registry import ID_DIGITS

MAX_BYTES = 50 * 10**6


class QueryImages:
    def __init__(self, encoders: Encoders) -> None:
        self._encoder, self._lock = encoders.image, threading.Lock()
        self._cache = FIFOCache[str, bytes](maxsize=256)

    def add(self, content: bytes) -> str:
        """Shrinks an image to the encoder's size, and returns its id."""
        spec = vision_text.load_encoder(self._encoder).image_spec
        Image.fromarray(read_image(content, spec)).save(small := io.BytesIO(), "PNG")
        with self._lock:
            self._cache[image := hashlib.sha256(content).hexdigest()[:ID_DIGITS]] = small.getvalue()
        return image

    def get(self, image: str) -> bytes:
        with self._lock, suppress(KeyError):
            return self._cache[image]
        raise NotFoundError("That image is no longer cached. Send it again.")
