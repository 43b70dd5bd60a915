"""The shipped models on generated features, at any length."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.converting import convert_here
from support.groundings import assert_well_formed
from support.lookalike import QUERY, footage
from vidspan import VidspanError
from vidspan.core.features import FrameChange
from vidspan.core.probability import logit
from vidspan.core.progress import SILENT
from vidspan.core.spans import iou
from vidspan.encoders.runtime.converter import trace
from vidspan.encoders.runtime.openvino_runtime import import_openvino
from vidspan.models.checkpoints import converted
from vidspan.models.checkpoints.checkpoint import load_checkpoint
from vidspan.models.checkpoints.config import SHIPPED_NETWORKS, shipped_folder
from vidspan.models.checkpoints.conversion import check_agreement
from vidspan.models.loading import load_grounder
from vidspan.models.temporal_head.grounder import PyramidCache
from vidspan.models.temporal_head.pyramid import RELEVANCE


@pytest.fixture(params=SHIPPED_NETWORKS, scope="module")
def name(request):
    return request.param


@pytest.fixture(scope="module")
def grounder(name):
    return load_grounder(name)


def test_it_is_small_and_names_no_folder(name):
    assert sum(path.stat().st_size for path in shipped_folder(name).iterdir()) <= 5e6
    assert "folder" not in (shipped_folder(name) / "config.json").read_text()


def test_the_converted_network_answers_as_the_trained_one_does(name, grounder):
    video = footage(700, [(300, 316), (500, 510)])
    fast, trained = (
        g.ground(video, QUERY, 2) for g in (grounder, load_checkpoint(shipped_folder(name)))
    )
    for field in ("spans", "scores", "saliency"):
        np.testing.assert_allclose(getattr(fast, field), getattr(trained, field), atol=2e-3)


def test_the_best_match_in_a_video_moves_the_odds_of_all_its_moments_alike(name):
    model, video = load_checkpoint(shipped_folder(name)), footage(300, [(100, 116)])
    model, plain = (
        replace(model, calibration=replace(model.calibration, per_peak=weight))
        for weight in (0.3, 0.0)
    )
    odds, plain_odds = (logit(m.ground(video, QUERY, 2).scores) for m in (model, plain))
    relevance = 1.5 * PyramidCache(model.stats).get(video).query_features(QUERY)[:, RELEVANCE]
    shift = model.calibration.per_peak * (relevance.max() - 3)
    assert abs(shift) > 0.05
    np.testing.assert_allclose(odds - plain_odds, shift, atol=1e-3)


def test_a_moment_is_whole_and_scores_alike_wherever_windows_meet(grounder):
    scores = []
    for start in range(60, 200, 6):  # a window is 96 s of these clips
        found = grounder.ground(footage(400, [(start, start + 20)]), QUERY, 1)
        assert found.spans.tolist() == [[start, start + 20]]
        scores.append(found.scores[0])
    assert min(scores) > 0.7


@pytest.mark.parametrize(
    ("seconds", "moment"),
    [(7200, (5000, 5016)), (600, (200, 203)), (1200, (400, 580)), (9, (4, 9))],
    ids=["two hours", "brief", "longer than a window", "a short video"],
)
def test_a_moment_of_any_length_is_found(grounder, seconds, moment):
    found = grounder.ground(footage(seconds, [moment]), QUERY, 1)
    assert iou(found.spans[0], np.array(moment)) > 0.85
    assert found.scores[0] >= grounder.min_score


def test_a_moment_that_fills_the_video_is_answered_with_most_of_it(name, grounder):
    found = grounder.ground(footage(20, [(0, 20)]), QUERY, 1)
    assert iou(found.spans[0], np.array([0, 20])) >= 0.7
    if name == "demaformer":  # MS-DETR scores it too low: see the model card
        assert found.scores[0] >= grounder.min_score


def test_each_occurrence_is_a_moment_and_nothing_else_is(grounder):
    moments = [[30, 44], [100, 118], [700, 712]]
    found = grounder.ground(footage(900, moments), QUERY, 10)
    assert sorted(found.spans[found.scores >= grounder.min_score].tolist()) == moments


@pytest.mark.parametrize("seconds", [30, 150])
def test_what_is_absent_is_no_match(grounder, seconds):
    assert grounder.ground(footage(seconds, []), QUERY, 1).scores[0] < grounder.min_score


def test_features_without_a_change_signal_work(grounder):
    video = replace(footage(200, [(50, 70)]), change=FrameChange())
    assert iou(grounder.ground(video, QUERY, 1).spans[0], np.array([50, 70])) > 0.85


@given(st.floats(0.04, 500), st.integers(1, 12), st.integers(0, 9))
def test_answers_are_in_order_apart_and_within_the_video(grounder, seconds, count, seed):
    video = footage(seconds, [(0, min(seconds, 6))] * (seed % 2), seed)
    assert_well_formed(grounder.ground(video, QUERY, count), video, count)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"cues_version": 2}, "Upgrade vidspan"), ({"encoders": None}, "not a complete")],
)
def test_a_checkpoint_that_cannot_be_read_says_why(tmp_path, change, cause):
    config = shutil.copytree(shipped_folder("msdetr"), tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(VidspanError, match=cause):
        load_grounder(config.parent)


def test_it_ignores_audio_so_that_a_model_with_audio_can_be_compared_with_it(grounder):
    video = footage(200, [(100, 116)])
    with_audio = replace(video, audio=np.ones((len(video.times), 384), np.float32))
    expected, found = (grounder.ground(each, QUERY, 3) for each in (video, with_audio))
    np.testing.assert_array_equal(found.spans, expected.spans)
    np.testing.assert_array_equal(found.scores, expected.scores)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
@pytest.mark.usefixtures("usual_umask")
def test_the_cached_copy_of_a_users_model_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDSPAN_CACHE", str(cache := tmp_path / "cache"))
    monkeypatch.setattr(converted, "run_converter", convert_here)
    mine = shutil.copytree(shipped_folder("demaformer"), tmp_path / "mine")
    load_grounder(mine).prepare(SILENT)
    assert [file.stat().st_mode & 0o777 for file in cache.glob("models/*")] == [0o600, 0o600]


def test_a_converted_graph_that_computes_something_else_is_refused(tmp_path):
    class Scale(torch.nn.Module):
        def __init__(self, factor):
            super().__init__()
            self.factor = factor

        def forward(self, rows, text, audio):
            return (self.factor * rows + text + audio,)

    shapes, graph = [[2, 3]] * 3, tmp_path / "graph.xml"
    import_openvino().save_model(trace(Scale(2), [torch.zeros(2, 3)] * 3, shapes), graph)
    check_agreement(Scale(2), graph, shapes)
    with pytest.raises(ValueError, match="differ"):
        check_agreement(Scale(3), graph, shapes)
