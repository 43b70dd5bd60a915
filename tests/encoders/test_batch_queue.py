import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from vidspan.encoders.runtime.batch_queue import BatchQueue


class Doubling:
    streams, max_batch_size = 1, 4

    def __init__(self):
        self.batches, self.began, self.may_end = [], threading.Event(), threading.Event()

    def encode(self, images):
        self.began.set()
        self.may_end.wait()
        self.batches.append(len(images))
        if (images < 0).any():
            raise MemoryError
        return 2 * images


def test_what_waits_meanwhile_is_one_batch():
    queue = BatchQueue(runtime := Doubling())
    futures = [queue.submit(np.array(0))]
    runtime.began.wait()
    futures += [queue.submit(np.array(n)) for n in range(1, 5)]
    runtime.may_end.set()
    assert [future.result() for future in futures] == [0, 2, 4, 6, 8]
    assert runtime.batches == [1, 4]


def test_each_thread_gets_its_own_answers():
    queue = BatchQueue(runtime := Doubling())
    runtime.may_end.set()
    with ThreadPoolExecutor(8) as decoders:
        futures = list(decoders.map(queue.submit, np.arange(500)))
    assert [future.result() for future in futures] == list(range(0, 1000, 2))


def test_a_failure_reaches_whoever_waits_and_blocks_nobody():
    queue = BatchQueue(runtime := Doubling())
    runtime.may_end.set()
    with pytest.raises(MemoryError):
        queue.submit(np.array(-1)).result()
    assert queue.submit(np.array(1)).result() == 2
