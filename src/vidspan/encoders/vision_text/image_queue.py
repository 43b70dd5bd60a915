"""A queue that batches images from any number of decoders for one image tower."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels


class ImageRuntime(Protocol):
    name: str
    streams: int  # how many calls of `encode` can run concurrently
    max_batch_size: int

    def encode(self, images: Pixels) -> Floats:
        """Embeds images: (batch, height, width, 3) -> (batch, dim)."""


class ImageQueue:
    """Batches dynamically: a free stream takes whatever is queued, even a partial batch."""

    def __init__(self, runtime: ImageRuntime) -> None:
        self.runtime = runtime
        self._streams = ThreadPoolExecutor(runtime.streams, thread_name_prefix="vidspan-encoder")
        self._waiting: deque[tuple[Pixels, Future[Floats]]] = deque()
        self._changed = threading.Condition()

    def submit(self, image: Pixels) -> Future[Floats]:
        """Queues an image. Blocks while enough are waiting to keep every stream busy."""
        future: Future[Floats] = Future()
        capacity = self.runtime.streams * self.runtime.max_batch_size
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < capacity)
            # In this order, Ctrl-C between the two leaves no image without a task to encode it.
            self._streams.submit(self._encode_waiting)
            self._waiting.append((image, future))
        return future

    def _encode_waiting(self) -> None:
        with self._changed:
            count = min(len(self._waiting), self.runtime.max_batch_size)
            batch = [self._waiting.popleft() for _ in range(count)]
            self._changed.notify(count)
        if not batch:
            return
        try:
            embeddings = self.runtime.encode(np.stack([image for image, _ in batch]))
        except Exception as error:  # must reach the waiting callers
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), embedding in zip(batch, embeddings, strict=True):
                future.set_result(embedding)
