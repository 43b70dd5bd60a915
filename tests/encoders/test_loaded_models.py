import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vidspan.encoders.runtime.loaded_models import loaded_once


def test_threads_share_a_model_and_no_two_loads_overlap():
    events, together = [], threading.Barrier(4, timeout=60)

    def load(name):
        events.append("begins")
        time.sleep(0.05)
        events.append("ends")
        return [name]

    def ask(loader):
        together.wait()
        return loader("model")

    with ThreadPoolExecutor(4) as pool:
        a, b, a_again, b_again = pool.map(ask, [loaded_once(load), loaded_once(load)] * 2)
    assert events == ["begins", "ends"] * 2
    assert (a is a_again, b is b_again, a is b) == (True, True, False)


def test_a_load_that_failed_is_tried_again():
    files = {}
    load = loaded_once(lambda name: files[name])
    with pytest.raises(KeyError):
        load("model")
    files["model"] = "weights"
    assert load("model") == "weights"
