"""The run folders and recipes that d05915d wrote or read, and scripts that run `train`."""

import json
import shutil

import numpy as np
import pytest

import vidspan
from release.answers import DEMAFORMER_ANSWER, MSDETR_ANSWER, RED, answer, has
from release.samples import records


def read(path):
    return json.loads(path.read_text("utf-8"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def assert_has_keys(now, then):
    """At every depth. Later versions may add keys, and give other numbers."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys()
        for key in then:
            assert_has_keys(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_has_keys(*pair)


def assert_alike(new, stored):
    """It has the stored run's files, and its reports have their keys."""
    for path in contents(stored):
        twin = new / path.relative_to(stored)
        assert twin.is_file()
        if path.name in ("metrics.json", "history.json"):
            assert_has_keys(read(twin), read(path))
        elif path.suffix == ".jsonl":
            for now, then in zip(records(twin), records(path), strict=True):
                assert now.keys() >= then.keys()


@pytest.mark.parametrize(
    ("folder", "epoch"),
    [("msdetr", "chosen"), ("categories", "last"), ("study/plain/seed-1", "last")],
)
def test_a_run_on_features_predicts_what_it_did(cli, files, tmp_path, folder, epoch):
    run, asked, out = files.runs / folder, files.benchmark / "test.jsonl", tmp_path / "out.jsonl"
    flags = ["--features", files.benchmark, "--model", run, "--out", out]
    assert cli("predict", asked, *flags).status == 0
    stored = run / "predictions" / f"test-{epoch}.jsonl"
    now, then = ({record["qid"]: record for record in records(file)} for file in (out, stored))
    assert now.keys() == then.keys() == {0, 1, 2, 3}
    for qid, record in then.items():
        ends = (np.array(one["pred_relevant_windows"])[:3, :2] for one in (now[qid], record))
        np.testing.assert_allclose(*ends, atol=0.01)
        saliency = (one["pred_saliency_scores"] for one in (now[qid], record))
        np.testing.assert_allclose(*saliency, atol=0.01)
    report = cli("evaluate", stored, asked, "--json").json
    has(report["brief"], **read(run / "metrics.json")[epoch]["test"]["brief"])


@pytest.mark.real_encoder
def test_runs_on_videos_answer_as_they_did_after_moving(old, tmp_path):
    for run, expected in ((old.demaformer, DEMAFORMER_ANSWER), (old.msdetr, MSDETR_ANSWER)):
        moved = shutil.move(run, tmp_path)
        assert answer(vidspan.find(RED, old.red, model=moved)[0]) == expected


@pytest.mark.parametrize(
    ("folder", "recipe", "changes"),
    [
        ("msdetr", "msdetr.toml", ["train.choose_epoch=test"]),
        ("categories", "demaformer.toml", ["model.size=small", "data.per_category=true"]),
    ],
)
def test_a_recipe_means_the_settings_that_its_run_noted(cli, files, folder, recipe, changes):
    """A run resumes only with the settings that it had. One that is finished is left as it is."""
    run, before = files.runs / folder, contents(files.runs)
    spelt_out = [f"{key}={value}" for key, value in files.settings(f"runs/{folder}").items()]
    for given in (
        [files.recipes / recipe, *changes],
        [run / "recipe.json"],
        [files.recipes / "data.toml", *spelt_out],
    ):
        resumed = cli("train", *given, "--out", run, "--resume")
        assert resumed.status == 0, resumed.err
        assert cli("train", *given, "train.seed=1", "--out", run, "--resume").status == 2
        assert cli("train", *given, "--out", run).status == 2
    assert contents(files.runs) == before


@pytest.mark.real_encoder
@pytest.mark.parametrize("folder", ["store/models/mine-1", "store/models/mine-2"])
def test_settings_for_videos_mean_what_their_run_noted(cli, old, folder):
    run, before = old.root / folder, contents(old.root / folder)
    recipe = "finetune" if run == old.demaformer else "finetune-msdetr"
    spelt_out = [f"{key}={value}" for key, value in old.settings(folder).items()]
    for given in ([run / "recipe.json"], [recipe, *spelt_out]):
        resumed = cli("train", *given, "--out", run, "--resume")
        assert resumed.status == 0, resumed.err
        assert cli("train", *given, "data.sound=other", "--out", run, "--resume").status == 2
    assert contents(run) == before


@pytest.mark.parametrize("folder", ["msdetr", "categories"])
def test_a_runs_recipe_trains_again_from_its_weights(cli, files, tmp_path, folder):
    run, out = files.runs / folder, tmp_path / "again"
    changes = [f"train.start_from={run}", "train.learning_rate=1e-9"]
    trained = cli("train", run / "recipe.json", *changes, "--out", out)
    assert (trained.status, "warning:" in trained.err) == (0, False), trained.err
    assert_alike(out, run)
    name = "test-chosen.jsonl" if folder == "msdetr" else "test-last.jsonl"
    now, then = (records(one / "predictions" / name)[0] for one in (out, run))
    assert now["pred_saliency_scores"] == pytest.approx(then["pred_saliency_scores"], abs=0.01)


@pytest.mark.real_encoder
def test_a_run_on_videos_is_fine_tuned_on_extracted_features(cli, old, tmp_path):
    (labels := tmp_path / "labels.csv").write_text(
        f"video,query,start,end\nred,{RED},0:10,0:16\nblue,a blue screen,0,4\nblue,{RED},,\n"
    )
    changes = [f"data.labels={labels}", f"data.features={old.root / 'extracted'}", "data.fold=1"]
    changes += [f"train.start_from={old.msdetr}", "train.learning_rate=1e-9", "train.epochs=1"]
    recipe, out = old.msdetr / "recipe.json", tmp_path / "run"
    trained = cli("train", recipe, *changes, "train.pictures=1", "--out", out)
    assert (trained.status, "warning:" in trained.err) == (0, False), trained.err
    (held_out,) = records(out / "predictions" / "validation-last.jsonl")
    assert held_out["pred_relevant_windows"][0][:2] == MSDETR_ANSWER
    stored = read(old.msdetr / "metrics.json")
    del stored["against_default"]["rows"]["default (demaformer)"]  # the default of that release
    assert_has_keys(read(out / "metrics.json"), stored)
    assert [(out / name).exists() for name in ("curves.png", "logs", "pictures")] == [True] * 3


@pytest.mark.real_encoder
def test_an_interrupted_run_goes_on(cli, old):
    run = old.runs / "interrupted"
    command = ["train", old.recipes / "footage.toml", "train.start_from=none", "--out", run]
    # With another label, training from the start would not give the first two losses again.
    old.labels.write_text(old.labels.read_text().replace("[10.0, 16.0]", "[2.0, 4.0]"))
    resumed = cli(*command, "--resume")
    assert resumed.status == 0, resumed.err
    losses = [epoch["loss/salience"] for epoch in read(run / "history.json")["epochs"]]
    assert (len(losses), losses[:2]) == (3, pytest.approx([5.636718, 5.607054]))
    assert set(read(run / "metrics.json")) >= {"last", "chosen", "choice", "against_default"}
    assert not (run / "resume.ckpt").exists()


def test_a_study_is_extended_and_keeps_its_runs(cli, files, tmp_path):
    study = files.runs / "study"
    stored = shutil.copytree(study, tmp_path / "stored")
    before = contents(study / "base") | contents(study / "plain")
    command = ["train", files.recipes / "demaformer.toml", "model.size=small", "--out", study]
    assert cli(*command, "--resume", "--seeds", "1,2", "--vary", "all").status == 0
    assert before.items() < contents(study).items()
    table = read(study / "study.json")
    assert_has_keys(table["tables"], read(stored / "study.json")["tables"])
    assert_alike(study / "plain" / "seed-2", stored / "plain" / "seed-1")
    assert table["seeds"] == [1, 2]

    varied = "train.epochs=1 loss.iou=1"
    assert cli(*command, "--resume", "--seeds", 1, "--vary", varied).status == 0
    assert list(read(study / "study.json")["tables"][0]["rows"]) == ["base", varied]
    history = read(study / "train.epochs=1_loss.iou=1" / "seed-1" / "history.json")
    assert ["loss/iou" in epoch for epoch in history["epochs"]] == [True]
