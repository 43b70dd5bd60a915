import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from benchmarks.common import distractors
from support import lookalike
from vidspan import Library, VidspanError
from vidspan.core.features import l2_normalise
from vidspan.core.methods import Method
from vidspan.core.probability import sigmoid
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.models.ranker.checkpoint import FILE, load_ranker
from vidspan.models.ranker.ranker import Chance, Evidence, size_term
from vidspan.training.augment.joining import joined
from vidspan.training.ranker import fitting, queries
from vidspan.training.ranker.trials import Trial

IMAGE, SENTENCE = lookalike.STATS.table[:, 0]


def meaning(word):
    return l2_normalise(np.random.default_rng(zlib.crc32(word.encode())).normal(size=768))


@pytest.fixture
def labelled(home, tmp_path, monkeypatch, write):
    """Six videos of four things each. A sentence means its last word."""

    def encode(_, texts):
        vectors = (0.6 * meaning(text.split()[-1]) + 0.2 * meaning(text) for text in texts)
        embeddings = (l2_normalise(SENTENCE + vector) for vector in vectors)
        return [
            replace(lookalike.QUERY, embedding=e, text=t)
            for e, t in zip(embeddings, texts, strict=True)
        ]

    monkeypatch.setattr(VisionTextEncoder, "prepare", lambda *_: None)
    monkeypatch.setattr(VisionTextEncoder, "encode_queries", encode)
    labels = []
    for video in range(6):
        scenes = []
        for number in range(4):
            thing, scene = f"thing{video}x{number}", lookalike.footage(12, [], 4 * video + number)
            scenes.append(
                replace(scene, embeddings=l2_normalise(scene.embeddings + 0.2 * meaning(thing)))
            )
            truth = {"vid": str(video), "relevant_windows": [[12 * number, 12 * number + 12]]}
            labels += [truth | {"query": f"{start} {thing}"} for start in ("a", "see a nice big")]
        distractors.plant(joined(scenes), tmp_path / "videos" / f"{video}.mp4", home)
    return [f"data.videos={tmp_path / 'videos'}", f"data.labels={write(labels, 'labels.jsonl')}"]


def test_a_recipe_fits_a_ranker_that_search_then_uses(run, labelled, tmp_path):
    outcome = run(
        "train", "ranker", *labelled, "ranker.nonsense=20", "--out", out := tmp_path / "run"
    )
    assert "Among held-out videos" in outcome.out, outcome.err
    assert json.loads((out / "metrics.json").read_text())["ranker"]["videos"]["right first"] > 75
    Library(progress=False).index(tmp_path / "videos")
    ours, default = (Library(model=m).search("see a nice big thing3x2")[0] for m in (out, None))
    assert (ours.video, ours.start, ours.end) == (str(tmp_path / "videos" / "3.mp4"), 24, 36)
    assert ours.score != default.score
    assert "not empty" in run("train", out / "recipe.json", "--out", out).error

    arrays = safetensors.numpy.load_file(out / FILE)
    safetensors.numpy.save_file(arrays | {"version": np.array(2.0)}, out / FILE)
    with pytest.raises(VidspanError, match="format version 2"):
        Library(model=out).search("a thing3x2")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ranker", "ranker.folds=4"], "4 folds need 8"),
        (["ranker", "train.epochs=2"], "no train settings"),
        (["ranker", "--seeds", "1,2"], "in one go"),
        (["ranker", "ranker.model=similarity"], "no model"),
        (["finetune", "ranker.folds=2"], "vidspan train ranker"),
    ],
)
def test_bad_recipes(run, labelled, tmp_path, words, cause):
    assert cause in run("train", *words, *labelled, "--out", tmp_path / "run").error


def test_the_shipped_models_share_a_ranker_and_others_get_its_plain_part(tmp_path):
    default = Encoders.named().image
    assert load_ranker("msdetr", default) is load_ranker(None, default)
    assert load_ranker(None, ModelRef("another", "1")).usual is None
    assert load_ranker(tmp_path, default).usual is None
    assert load_ranker("similarity", default).usual is None


def test_fitting_recovers_how_chance_matches_depend_on_the_score():
    generator, trials = np.random.default_rng(0), []
    true = Chance(np.tile([1.0, 0.8], (3, 1)), np.zeros((3, 1)), 3.0, size_term(3000))
    for _ in range(1500):
        scores, methods = sigmoid(generator.normal(0, 2, 4)), np.full(4, Method.WHOLE)
        evidence = Evidence(scores, np.full(4, 0.3), np.ones(4), methods)
        against = true.odds_against(evidence, 3000)[0]
        hits = 1.0 * (generator.random(4) < 1 / (1 + against))
        trials.append(Trial(evidence, hits, np.arange(4) > 0, 3000))
    fitted = fitting.fit_chance(trials, 0.8)
    assert fitted.odds_against(evidence, 3000)[0] == pytest.approx(against, rel=0.3)
    answered = [np.less_equal(*fitted.odds_against(t.evidence, 3000)).any() for t in trials]
    assert np.mean(answered) == pytest.approx(0.8, abs=0.02)


def test_broad_queries_are_labelled_from_the_sentences():
    moments = [["a lady cooks", "women cooking"], ["a dog runs"] * 11 + ["a man and a dog"]]
    truth = queries.describes(["a person", "a woman", "dogs", "a man runs"], moments)
    np.testing.assert_equal(truth, [[1, np.nan], [1, 0], [0, 1], [0, 0]])
