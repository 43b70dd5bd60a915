"""A queue that batches the images that decoders hand to an image tower."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats


class Runtime(Protocol):
    name: str
    streams: int  # how many calls of `encode` can run concurrently
    max_batch_size: int

    def encode(self, inputs: NDArray[Any], /) -> Floats:
        """Embeds inputs of one shape: (batch, ...) -> (batch, dim)."""


class BatchQueue:
    """Batches dynamically: a free stream takes whatever is queued, even a partial batch."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._streams = ThreadPoolExecutor(runtime.streams, thread_name_prefix="vidspan-encoder")
        self._waiting: deque[tuple[NDArray[Any], Future[Floats]]] = deque()
        self._changed = threading.Condition()

    def submit(self, item: NDArray[Any]) -> Future[Floats]:
        """Queues an input. Blocks while enough are waiting to keep every stream busy."""
        future: Future[Floats] = Future()
        capacity = self.runtime.streams * self.runtime.max_batch_size
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < capacity)
            # In this order, Ctrl-C between the two leaves no input without a task to encode it.
            self._streams.submit(self._encode_waiting)
            self._waiting.append((item, future))
        return future

    def _encode_waiting(self) -> None:
        with self._changed:
            count = min(len(self._waiting), self.runtime.max_batch_size)
            batch = [self._waiting.popleft() for _ in range(count)]
            self._changed.notify(count)
        if not batch:
            return
        try:
            embeddings = self.runtime.encode(np.stack([item for item, _ in batch]))
        except Exception as error:  # must reach the waiting callers
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), embedding in zip(batch, embeddings, strict=True):
                future.set_result(embedding)
