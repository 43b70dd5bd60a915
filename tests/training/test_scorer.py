import json
import zlib
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.common import distractors
from support import lookalike
from vidspan import Library
from vidspan.core.features import l2_normalise
from vidspan.core.progress import SILENT
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.models.loading import load_grounder
from vidspan.streams.joining import joined
from vidspan.training import finetuning
from vidspan.training.data.footage import Footage
from vidspan.training.scorer import networks
from vidspan.training.scorer.reviews import Check, fit_review
from vidspan.training.scorer.trials import Trials
from vidspan.training.scorer.variants import variant

SENTENCE = lookalike.STATS.table[1, 0]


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
            truth["scene"] = "ABCDEE"[video]
            labels += [truth | {"query": f"{start} {thing}"} for start in ("a", "see a nice big")]
        distractors.plant(joined(scenes), tmp_path / "videos" / f"{video}.mp4", home)
    return [f"data.videos={tmp_path / 'videos'}", f"data.labels={write(labels, 'labels.jsonl')}"]


def test_a_recipe_fits_a_scorer_that_search_then_uses(run, labelled, tmp_path):
    out = tmp_path / "run"
    outcome = run("train", "scorer", *labelled, "scorer.folds=3", "--out", out)
    assert (out / "config.json").exists(), outcome.err
    out_of_fold = json.loads((out / "metrics.json").read_text())["out_of_fold"]["overall"]
    assert out_of_fold["right_first"]["score"] > 75
    folds = json.loads((out / "folds.json").read_text())["scenes"]
    assert (sorted(folds), sorted(folds.values())) == (list("ABCDE"), [0, 0, 1, 1, 2])

    Library(progress=False).index(tmp_path / "videos")
    query = "see a nice big thing3x2"
    ours, default = (Library(model=m).search(query, min_score=0)[0] for m in (out, None))
    assert (ours.video, ours.start, ours.end) == (str(tmp_path / "videos" / "3.mp4"), 24, 36)
    assert ours.score != default.score
    assert ours.score >= json.loads((out / "config.json").read_text())["threshold"]
    assert "not empty" in run("train", out / "recipe.json", "--out", out).error


def test_each_folds_network_is_trained_again_without_its_scenes(
    run, labelled, tmp_path, monkeypatch
):
    network, out, seen = tmp_path / "network", tmp_path / "run", []
    brief = ["train.epochs=1", "train.pictures=0", "data.hold_out=none"]
    assert run("train", "finetune", *labelled, *brief, "--out", network).status == 0
    train = networks.run

    def noting(recipe, data, *rest, **options):
        seen.append({example.scene for example in data.features.examples})
        train(recipe, data, *rest, **options)

    monkeypatch.setattr(networks, "run", noting)
    settings = ["scorer.folds=2", "scorer.members=1", "scorer.exclusions=true"]
    outcome = run(
        "train", "scorer", *labelled, *settings, f"scorer.network={network}", "--out", out
    )
    assert outcome.status == 0, outcome.err
    folds = json.loads((out / "folds.json").read_text())["scenes"]
    assert seen == [{scene for scene, own in folds.items() if own != fold} for fold in (0, 1)]
    weights = "model.safetensors"
    assert (out / "network" / weights).read_bytes() == (network / weights).read_bytes()
    assert json.loads((out / "metrics.json").read_text())["exclusions"]["removed"] > 90


def test_weak_labels_teach_but_are_not_scored(run, labelled, tmp_path):
    weak = labelled[1].replace("data.labels", "scorer.weak_labels")
    for name, more in {"plain": [], "weak": [weak]}.items():
        run(
            "train",
            "scorer",
            *labelled,
            "scorer.folds=2",
            "scorer.members=1",
            *more,
            "--out",
            tmp_path / name,
        )
    plain, taught = (
        (tmp_path / name / "model.safetensors").read_bytes() for name in ("plain", "weak")
    )
    assert plain != taught
    assert (
        json.loads((tmp_path / "weak" / "metrics.json").read_text())["out_of_fold"]["queries"] == 48
    )


def test_a_group_of_evidence_can_be_left_out(run, labelled, tmp_path):
    settings = ["scorer.folds=2", "scorer.members=1", "scorer.without=network"]
    run("train", "scorer", *labelled, *settings, "--out", tmp_path / "run")
    names = load_grounder(tmp_path / "run").scorer.placer.parts.scaling.names
    assert {name.partition(".")[0] for name in names} == {
        "similarity",
        "contrast",
        "sentence",
        "chance",
    }


def test_rivals_are_of_other_scenes_and_match_less_than_the_querys_own_video():
    moments = np.array([[20.0, 30.0]])
    strengths = {"own": 0.15, "same scene": 0.1, "better": 0.3, "worse": 0.1}
    cases = [
        (
            Example(name, "it", name, 60.0, moments, scene="own" if "scene" in name else name),
            lookalike.scene(60, moments, strength, seed=0, noise=0.001 + number / 1e5),
            lookalike.QUERY,
        )
        for number, (name, strength) in enumerate(strengths.items())
    ]
    footage = Footage(Encoders.named(), cases)
    proposers = dict.fromkeys(strengths, load_grounder(None).proposer)
    own, *_ = Trials(footage, footage.examples, proposers, seed=0, progress=SILENT).as_labelled()
    assert [rival.example.video for rival in own.rivals] == ["worse"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["scorer", "scorer.folds=7"], "7 folds need"),
        (["scorer", "train.epochs=2"], "no train settings"),
        (["scorer", "--seeds", "1,2"], "in one go"),
        (["scorer", "scorer.without=luck"], "scorer.without"),
        (["finetune", "scorer.folds=2"], "vidspan train scorer"),
        (["ranker"], "no recipe"),
    ],
)
def test_bad_recipes(run, labelled, tmp_path, words, cause):
    assert cause in run("train", *words, *labelled, "--out", tmp_path / "run").error


@pytest.mark.parametrize(("skill", "wrong_listed"), [(3.0, (0, 0.05)), (0.0, (0.8, 1))])
def test_a_review_keeps_the_right_moments_and_refuses_as_the_verifier_can(skill, wrong_listed):
    generator = np.random.default_rng(0)
    checks = [
        Check(generator.uniform(0.3, 0.6), 0.2, generator.normal(skill * sign), is_right=sign > 0)
        for sign in (1, -1) * 200
    ]
    review = fit_review([[check] for check in checks])
    is_listed = np.array([review.score(*check[:3]) >= review.threshold for check in checks])
    assert is_listed[::2].mean() >= 0.95
    assert wrong_listed[0] <= is_listed[1::2].mean() <= wrong_listed[1]


@pytest.mark.parametrize("seed", range(12))
def test_an_edited_videos_moments_still_hold_what_matches(seed):
    moments = np.array([[40.0, 60.0]])
    video = lookalike.scene(100, moments, noise=0.001)
    halfway = (video.embeddings @ lookalike.QUERY.embedding)[[0, 25]].mean()
    edited, kept = variant(video, moments, np.random.default_rng(seed))
    is_inside = ((kept[:, :1] < edited.times) & (edited.times < kept[:, 1:])).any(axis=0)
    assert is_inside.tolist() == (edited.embeddings @ lookalike.QUERY.embedding > halfway).tolist()


def test_what_verdicts_count_for_is_fitted_on_request(run, labelled, tmp_path):
    changes = "scorer.feedback=true", "scorer.folds=2", "scorer.members=1", "scorer.epochs=2"
    assert run("train", "scorer", *labelled, *changes, "--out", tmp_path / "run").status == 0
    own, shipped = (load_grounder(model).feedback for model in (tmp_path / "run", None))
    assert own.perceptron.hidden.shape != shipped.perceptron.hidden.shape
    options = "--model", tmp_path / "run", "--labels", tmp_path / "labels.jsonl", "--json"
    found = run("find", "a thing0x1", tmp_path / "videos", *options).json["moments"]
    assert (found[0]["start"], found[0]["end"], found[0]["accepted"]) == (12, 24, True)


@pytest.mark.parametrize("verdict", ["better", "unclear", "no better", "worse"])
def test_a_fine_tuned_network_only_proposes_and_only_if_it_is_better(
    run, labelled, tmp_path, monkeypatch, verdict
):
    comparison = {"verdict": verdict, "gain": 2.0, "rows": {}, "advice": "So it is."}
    monkeypatch.setattr(finetuning, "against_default", lambda *_: comparison)
    changes = "train.epochs=1", "train.pictures=0", "data.folds=2", "train.learning_rate=1e-5"
    outcome = run("train", "finetune", *labelled, *changes, "--out", tmp_path / "run")
    is_used = verdict == "better"
    assert ("is not used" not in outcome.out) == ("--model" in outcome.out) == is_used
    model, default = load_grounder(tmp_path / "run"), load_grounder(None)
    assert (model.proposer.proposing.folder == tmp_path / "run") == is_used
    assert (model.min_score, model.review) == (default.min_score, default.review)
    found = run("find", "a thing2x3", tmp_path / "videos", "--model", tmp_path / "run", "--json")
    assert (found.json["moments"][0]["start"], found.json["moments"][0]["accepted"]) == (36, True)


@pytest.mark.parametrize(
    ("change", "is_used"), [("data.limit=1", False), ("data.hold_out=none", True)]
)
def test_a_network_that_was_not_compared_is_used_only_if_the_user_waived_that(
    run, labelled, tmp_path, change, is_used
):
    changes = "train.epochs=1", "train.pictures=0", change
    outcome = run("train", "finetune", *labelled, *changes, "--out", tmp_path / "run")
    assert "not compared with the default" in outcome.out
    proposing = load_grounder(tmp_path / "run").proposer.proposing
    assert (proposing.folder == tmp_path / "run") == is_used
