"""Training on raw video: generated films of coloured shots."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from support.tiny_models import save_tiny_audio_model
from support.videos import COLOURS, RATE, shots, tone, write_video
from vidspan import VidspanWarning
from vidspan.core.progress import SILENT
from vidspan.datasets.annotations.labels import Entry
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.labels import Label, Labels
from vidspan.models.checkpoints.architectures import architecture
from vidspan.models.checkpoints.checkpoint import load_checkpoint
from vidspan.models.checkpoints.config import shipped_folder
from vidspan.models.loading import load_grounder
from vidspan.models.temporal_head.network import TemporalHeadLoss
from vidspan.training.data.footage import load_footage
from vidspan.training.data.raw_video import load_videos
from vidspan.training.recipe import load_recipe
from vidspan.training.settings import FootageSettings

pytestmark = pytest.mark.usefixtures("colour_encoder")
RECIPES = pytest.mark.parametrize("recipe", ["finetune", "finetune-msdetr"])
BRIEF = ("train.epochs=1", "train.pictures=0")


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    """Each film shows four colours. In one half of each shot, chosen by chance, a tone sounds."""
    folder, generator, rows = tmp_path_factory.mktemp("shoot"), np.random.default_rng(0), []
    for number in range(15):
        colours, lengths = generator.permutation(list(COLOURS))[:4], 4 * generator.integers(2, 4, 4)
        audio = np.zeros(RATE * lengths.sum(), np.float32)
        for colour, length, end in zip(colours, lengths, lengths.cumsum(), strict=True):
            heard = end - length // 2 * generator.integers(1, 3)
            audio[RATE * heard :][: RATE * length // 2] = tone(length // 2)
            rows.append((f"{number:02}.mp4", colour, end - length, end, heard))
        frames = shots(*zip(colours, lengths, strict=True), rate=4)
        write_video(folder / f"{number:02}.mp4", frames, rate=4, audio=(0, audio))
    conventions = {
        "whole": lambda start, end, heard: (start, end),
        "first-half": lambda start, end, heard: (start, (start + end) / 2),
        "heard": lambda start, end, heard: (heard, heard + (end - start) / 2),
    }
    for name, window in conventions.items():
        lines = [",".join(map(str, (*row[:2], *window(*row[2:])))) for row in rows]
        (folder / f"{name}.csv").write_text("\n".join(["video,query,start,end", *lines]))
    return folder


@pytest.fixture
def tune(run, shoot, out):
    def command(*changes, labels="whole", recipe="finetune", folder=out):
        data = f"data.videos={shoot}", f"data.labels={shoot / labels}.csv"
        return run("train", recipe, *data, *changes, "--out", folder)

    return command


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder):
    return load_file(folder / "model.safetensors")


@RECIPES
def test_another_convention_is_learnt_and_found(tune, run, out, tmp_path, recipe):
    changes = "train.pictures=1", "train.epochs=30", "train.score_every=100", "data.hold_out=3"
    changes += ("data.complete=true",)
    outcome = tune(*changes, labels="first-half", recipe=recipe)
    assert (outcome.status, "warning" in outcome.err) == (0, False)
    assert "The new model is better than the default" in outcome.out
    rows = metrics(out)["against_default"]["rows"]
    assert rows["default (similarity)"]["mIoU"]["mean"] == pytest.approx(50, abs=1)
    assert rows["new model"]["mIoU"]["mean"] > 75
    assert (out / "pictures" / "1.png").exists()

    unseen = shots(("grey", 8), ("red", 12), ("green", 8), ("blue", 8), rate=4)
    film = write_video(tmp_path / "unseen.mp4", unseen, rate=4)
    best = run("find", "red", film, "--model", out, "--json").json["moments"][0]
    assert (best["start"], best["end"]) == pytest.approx((8, 14), abs=1.5)
    assert run("find", "yellow", film, "--model", out).status == 1


def test_it_says_when_the_new_model_is_no_better(tune):
    assert re.search("did (worse|no better) than the default", tune(*BRIEF, "data.hold_out=3").out)


def test_it_says_when_too_few_queries_are_held_out(tune, out):
    assert "rests on only 12 of your queries" in tune(*BRIEF, "data.hold_out=5").out
    held = (out / "predictions" / "validation-last.jsonl").read_text().splitlines()
    assert {json.loads(line)["vid"] for line in held} == {"00.mp4", "05.mp4", "10.mp4"}
    shipped, tuned = (
        json.loads((f / "config.json").read_text()) for f in (shipped_folder("demaformer"), out)
    )
    assert tuned["calibration"] != shipped["calibration"]


def test_a_copy_of_a_video_is_never_on_the_other_side(run, shoot, write, out, tmp_path):
    for name, source in (("a", "00"), ("b", "00"), ("c", "01")):
        shutil.copy(shoot / f"{source}.mp4", tmp_path / f"{name}.mp4")
    labels = write("video,query,start,end\na,red,0,4\nb,blue,4,8\nc,red,0,4\n")
    run(
        "train",
        "finetune",
        f"data.videos={tmp_path}",
        f"data.labels={labels}",
        *BRIEF,
        "data.hold_out=5",
        "--out",
        out,
    )
    assert metrics(out)["last"]["validation"]["queries"] == 2


def test_by_default_each_label_is_held_out_once_and_then_trained_on(tune, shoot, out):
    settings = FootageSettings(
        videos=str(shoot), labels=str(shoot / "whole.csv"), folds=3, absent=0
    )
    data = load_videos(settings, SILENT)
    held = [[example.qid for example in fold.splits["validation"]] for fold in data.folds]
    assert sorted(qid for fold in held for qid in fold) == sorted(
        e.qid for e in data.splits["train"]
    )
    for fold in data.folds:
        trained, scored = ({e.video for e in fold.splits[name]} for name in ("train", "validation"))
        assert (len(trained), len(scored), trained & scored) == (10, 5, set())
    assert "Against the default, on held-out labels" in tune(*BRIEF).out
    assert not (out / "folds").exists()


@RECIPES
def test_unlabelled_time_teaches_nothing(shoot, recipe):
    """Unless the labels are complete: then what the network says there is part of the loss."""
    for is_complete in (False, True):
        changes = [f"data.videos={shoot}", f"data.labels={shoot}/whole.csv", "data.limit=1"]
        loaded = load_recipe(recipe, [*changes, f"data.complete={is_complete}"])
        data = load_videos(loaded.data, SILENT)
        batcher, checkpoint = data.prepare(loaded)
        inputs, targets = batcher(data.splits["train"])
        outputs = checkpoint.network(inputs)
        loss = TemporalHeadLoss(architecture(loaded.architecture).loss(loaded.loss), loaded.cues)
        scored = outputs.inner.span_logits if "msdetr" in recipe else outputs.inner.saliency
        total = sum(loss(outputs, inputs, targets).values())
        for gradient in torch.autograd.grad(total, [scored, outputs.edges]):
            assert (
                bool(
                    gradient[0].flatten(1).any(dim=1).all() if gradient.ndim > 2 else gradient.all()
                )
                == is_complete
            )


@pytest.mark.parametrize(("recipe", "epochs"), [("finetune", 60), ("finetune-msdetr", 30)])
def test_audio_is_learnt_and_a_silent_video_still_works(
    tune, run, out, film, tmp_path, recipe, epochs
):
    model = save_tiny_audio_model(tmp_path / "audio-model", "Whisper")
    changes = f"data.sound={model}", f"train.epochs={epochs}", "train.pictures=0"
    changes += ("data.hold_out=5", "data.complete=true")
    tune(*changes, "train.score_every=100", labels="heard", recipe=recipe)
    # A model without audio can reach 50.
    assert metrics(out)["last"]["validation"]["brief"]["mIoU"] > 70
    best = run("find", "red", film, "--model", out, "--min-score", 0, "--json").json["moments"][0]
    assert 10 <= (best["start"] + best["end"]) / 2 <= 16.3
    shutil.rmtree(model)
    assert "which is gone" in run("find", "red", film, "--model", out).error


def test_extracted_files_train_the_same_weights(tune, run, shoot, out, tmp_path):
    model, files = save_tiny_audio_model(tmp_path / "audio-model", "Whisper"), tmp_path / "files"
    settings = (*BRIEF, f"data.sound={model}", "data.remix=0.5", "cues.embeddings=true")
    from_files = (*settings, "data.videos=none", f"data.features={files}")
    run("extract", shoot, "--out", files)
    assert "vidspan extract --sound" in tune(*from_files).error
    run("extract", shoot, "--sound", model, "--out", files)
    assert tune(*from_files).status == tune(*settings, folder=tmp_path / "again").status == 0
    torch.testing.assert_close(weights(out), weights(tmp_path / "again"), atol=0, rtol=0)
    assert weights(out)["of_pictures.weight"].any()
    assert run("find", "red", shoot / "00.mp4", "--model", out, "--min-score", 0).status == 0


@pytest.mark.parametrize("recipe", ["finetune", "finetune-msdetr"])
def test_a_model_that_reads_words_answers_by_them(tune, shoot, out, colour_encoder, recipe):
    settings = ["cues.words=3", "data.remix=0.8", "data.lookalikes.one_topic=0.5"]
    if recipe == "finetune-msdetr":
        assert "model.max_tokens=4" in tune(*settings, recipe=recipe).err
        settings += ["model.max_tokens=4", "train.start_from=none"]
    assert tune(*BRIEF, *settings, recipe=recipe).status == 0
    extractor = Extractor(Encoders.named())
    video, (query,) = extractor.video(shoot / "00.mp4"), extractor.queries(["red"])
    converted, trained = load_grounder(out), load_checkpoint(out)
    red, blue, same = (
        model.ground(video, replace(query, text=text), 1).saliency
        for model, text in ((trained, "red"), (trained, "blue"), (converted, "red"))
    )
    assert np.abs(red - blue).max() > 0.01
    np.testing.assert_allclose(same, red, atol=2e-3)


def test_subtitles_pretrain_a_model_that_is_then_fine_tuned(tune, run, shoot, write, out, tmp_path):
    for number in range(3):
        write((shoot / f"0{number}.mp4").read_bytes(), f"talks/{number}.mp4")
        write("1\n00:00:01,000 --> 00:00:05,000\nHere is something red.\n", f"talks/{number}.srt")
    (tmp_path / "talks" / "2.srt").unlink()
    first = tmp_path / "first"
    outcome = run(
        "train", "pretrain-speech", f"data.videos={tmp_path / 'talks'}", *BRIEF, "--out", first
    )
    assert (outcome.status, "'2.mp4'" in outcome.err) == (0, True)
    tune(*BRIEF, f"train.start_from={first}", "train.learning_rate=1e-12")
    torch.testing.assert_close(weights(out), weights(first))
    assert not torch.equal(weights(first)["token"], weights(shipped_folder("demaformer"))["token"])
    assert (
        "data.transcriber="
        in run("train", "pretrain-speech", f"data.videos={shoot}", "--out", tmp_path / "x").error
    )


@pytest.mark.parametrize(
    ("rows", "changes", "cause"),
    [
        ("00,red,0,4", ["data.hold_out=5"], "data.hold_out=none"),
        ("00,red,0,4\nlost,red,0,4", [], "no file for 1 of the annotated videos: 'lost'"),
        ("00,red,0,4\n01,red,900,950", [], "starts at 900.0 s"),
        ("00,red,0,4\n01,red,0,4", ["data.labels=none"], "Add data.labels=FILE"),
        ("00,red,0,4\n01,red,0,4", ["data.videos=none"], "data.videos=FOLDER"),
        ("00,red,0,4\n01,red,0,4", ["train.start_from=msdetr"], "cannot start a demaformer"),
        ("00,red,0,4\n01,red,0,4", ["cues.width=32"], "other shapes"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tune, write, out, rows, changes, cause):
    labels = write(f"video,query,start,end\n{rows}")
    assert cause in tune(f"data.labels={labels}", *changes).error
    assert not out.exists()


def test_one_label_can_be_trained_on_without_a_check(tune, write):
    labels = write("video,query,start,end\n00,red,0,4")
    outcome = tune(f"data.labels={labels}", "data.hold_out=none", "data.remix=1", *BRIEF)
    assert (outcome.status, "not compared with the default" in outcome.out) == (0, True)


def test_a_shipped_model_refuses_another_encoder_by_name(run, film):
    encoder = ["--encoder", "google/siglip2-base-patch16-224"]
    error = run("find", "red", film, "--model", "msdetr", *encoder).error
    assert (
        "(revision 75de2d55), not with google/siglip2-base-patch16-224 (revision colours)" in error
    )


def test_labels_stay_with_the_footage_that_was_labelled(run, shoot, tmp_path):
    labels = Labels(tmp_path / "labels.jsonl")
    kept, renamed, deleted = (shutil.copy(shoot / f"0{n}.mp4", tmp_path) for n in range(3))
    for video in (kept, renamed, deleted):
        content = hashlib.sha256(Path(video).read_bytes()).hexdigest()
        labels.change(None, Label(Entry(content, "red", video, 32.0), "accept", (1, 5)))
    Path(renamed).rename(moved := tmp_path / "moved.mp4")
    Path(deleted).unlink()
    shutil.copy(shoot / "09.mp4", renamed)

    def videos():
        settings = FootageSettings(labels=str(labels.file), hold_out=None)
        return [example.video for example in load_footage(settings, SILENT).examples]

    with pytest.warns(VidspanWarning, match="2 queries are left out"):
        assert videos() == [kept]
    run("index", moved)
    with pytest.warns(VidspanWarning, match="02.mp4"):
        assert videos() == [kept, str(moved)]
    out = tmp_path / "predictions.jsonl"
    assert "02.mp4" in run("predict", labels.file, "--videos", tmp_path, "--out", out).err
    assert [json.loads(line)["vid"] for line in out.read_text().splitlines()] == [kept, renamed]


@RECIPES
def test_a_rejection_lowers_that_moment_and_is_no_absent_query(run, shoot, out, tmp_path, recipe):
    labels = Labels(tmp_path / "labels.jsonl")
    for number, example in enumerate(read_annotations(shoot / "whole.csv")[:16]):
        content = hashlib.sha256((video := shoot / example.video).read_bytes()).hexdigest()
        about, (span,) = Entry(content, example.query, str(video), 48.0), example.windows.tolist()
        labels.change(None, Label(about, "reject" if number > 3 else "accept", tuple(span)))
    data = load_videos(FootageSettings(labels=str(labels.file), hold_out=None, absent=0), SILENT)
    assert (len(data.splits["train"]), len(data.rejections)) == (4, 12)
    changes = f"data.labels={labels.file}", "data.hold_out=none", "train.epochs=30"
    assert run("train", recipe, *changes, "--out", out).status == 0
    epochs = json.loads((out / "history.json").read_text())["epochs"]
    losses = [epoch["loss/rejected"] for epoch in epochs]
    assert sum(losses[-5:]) < sum(losses[:5])
