"""One picture tower, fed by any number of decoders."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.pictures import Pixels


class PictureRuntime(Protocol):
    name: str
    streams: int  # calls of `encode` that it works on at once
    largest_batch: int

    def encode(self, pictures: Pixels) -> Floats:
        """(batch, height, width, 3) gives (batch, embedding width)."""


class PictureQueue:
    """Whenever a stream is free, it takes what is waiting. So no picture waits for a full batch."""

    def __init__(self, runtime: PictureRuntime) -> None:
        self.runtime = runtime
        self._streams = ThreadPoolExecutor(runtime.streams, thread_name_prefix="vidspan-encoder")
        self._waiting: deque[tuple[Pixels, Future[Floats]]] = deque()
        self._changed = threading.Condition()

    def submit(self, picture: Pixels) -> Future[Floats]:
        """Waits while enough pictures are waiting to keep every stream busy."""
        future: Future[Floats] = Future()
        enough = self.runtime.streams * self.runtime.largest_batch
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < enough)
            # In this order, Ctrl-C between the two leaves no picture without someone to take it.
            self._streams.submit(self._encode_waiting)
            self._waiting.append((picture, future))
        return future

    def _encode_waiting(self) -> None:
        with self._changed:
            count = min(len(self._waiting), self.runtime.largest_batch)
            batch = [self._waiting.popleft() for _ in range(count)]
            self._changed.notify(count)
        if not batch:
            return
        try:
            embeddings = self.runtime.encode(np.stack([picture for picture, _ in batch]))
        except Exception as error:  # whoever waits for these must hear of it
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), embedding in zip(batch, embeddings, strict=True):
                future.set_result(embedding)
