"""A busy server scores in other processes, with the same results."""

from pathlib import Path

import numpy as np
import pytest

from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.models.auto.grounder import AutoGrounder
from vidspan.web.state import scoring
from vidspan.web.state.model_registry import ModelRegistry

pytestmark = pytest.mark.real_encoder
RELEASED = Path(__file__).parents[1] / "release"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "usable_cores", lambda: 2)
    registry = ModelRegistry([], encoder=None, runs=tmp_path / "models")
    yield registry.get(None).grounder
    registry.workers.close()


@pytest.fixture
def started(monkeypatch):
    """The processes that have been started."""
    processes, start = [], scoring._start

    def noting():
        processes.append(start())
        return processes[-1]

    monkeypatch.setattr(scoring, "_start", noting)
    return processes


@pytest.fixture
def asked():
    """Four videos, of which two are of a still camera, each with a query."""
    extractor = Extractor(Encoders.named())
    camera = RELEASED / "bf5835a" / "videos" / "camera.mp4"
    videos = list(extractor.videos([camera, RELEASED / "d05915d" / "videos" / "red.mp4"]))
    return videos * 2, extractor.queries(["a red square", "red", "nobody is there", "blue"])


def assert_same(found, expected):
    for ours, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.spans, right.spans, atol=1e-3)
        np.testing.assert_allclose(ours.scores, right.scores, atol=1e-4)
        assert (ours.tracks.tolist(), ours.is_refused) == (right.tracks.tolist(), right.is_refused)


def test_only_searches_that_overlap_go_to_a_worker(model, started, asked, monkeypatch):
    alone = model.ground_each(*asked, 3)
    assert not started

    monkeypatch.setattr(AutoGrounder, "ground_each", lambda *_: pytest.fail("scored here"))
    videos, queries = asked
    with model.workers.searching():
        assert_same(model.ground_each(videos, queries, 3), alone)
        assert_same(model.ground_each(videos[::-1], queries[::-1], 3), alone[::-1])
    assert len(started) == 1


def test_a_search_is_answered_though_its_worker_was_killed(model, started, asked):
    with model.workers.searching():
        before = model.ground_each(*asked, 3)
        started[0].kill()
        assert_same(model.ground_each(*asked, 3), before)


def test_a_worker_ends_when_its_server_is_gone():
    with scoring._start() as process:
        process.stdin.close()
        assert process.wait(timeout=120) == 0
