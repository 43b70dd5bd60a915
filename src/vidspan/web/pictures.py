"""The pictures that clients sent to search with. Only the latest are kept, and only in memory."""

import hashlib
import io
import threading

from PIL import Image
from starlette.exceptions import HTTPException

from vidspan.media.pictures import Framing
from vidspan.media.stills import read_picture
from vidspan.web.shelf import ID_DIGITS

MOST_BYTES = 50 * 10**6
_MOST_KEPT = 256


class Pictures:
    def __init__(self) -> None:
        self._kept, self._changing = dict[str, bytes](), threading.Lock()

    def add(self, content: bytes, framing: Framing) -> str:
        Image.fromarray(read_picture(content, framing)).save(small := io.BytesIO(), "PNG")
        with self._changing:
            self._kept[own := hashlib.sha256(content).hexdigest()[:ID_DIGITS]] = small.getvalue()
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return own

    def get(self, picture: str) -> bytes:
        if (content := self._kept.get(picture)) is None:
            raise HTTPException(404, "That picture is no longer kept. Send it again.")
        return content
