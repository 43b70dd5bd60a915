import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from lightning.fabric.plugins.environments.lightning import find_free_network_port
from safetensors.torch import load_file

from support.planted import NO_CHANCE, TINY, write_planted
from vidspan.models.loading import load_grounders

MODELS = pytest.mark.parametrize("model", TINY)


def read(path):
    return json.loads(path.read_text())


def weights(folder):
    return load_file(folder / "model.safetensors")


def command(planted, model, *arguments):
    return [
        sys.executable,
        "-m",
        "vidspan",
        "train",
        *map(str, [planted / f"{model}.toml", *arguments]),
    ]


@MODELS
def test_a_planted_task_is_learnt(train, planted, out, model):
    write_planted(planted, train=400, test=100)
    no_dropout = [f"model.{key}=0" for key in NO_CHANCE[model] if "dropout" in key]
    schedule = ["train.epochs=25", "train.batch_size=16", "train.schedule=cosine"]
    train("model.width=32", "train.learning_rate=3e-3", *schedule, *no_dropout, model=model)
    report = read(out / "metrics.json")["last"]["test"]
    assert report["blind"]["R1@0.5"] < 50  # which a model that ignored the query would get
    assert report["brief"]["R1@0.5"] >= 85


@MODELS
def test_a_run_folder_is_complete_and_is_a_model(train, run, planted, out, model, tmp_path):
    trained = train("train.pictures=1", model=model)
    assert (trained.status, "warning" in trained.err) == (0, False)
    assert "The test split, last epoch" in trained.out
    files = {path.relative_to(out).as_posix() for path in out.rglob("*")}
    assert {"recipe.json", "config.json", "history.json", "curves.png", "pictures/1.png"} <= files
    assert list(out.glob("logs/events.out.tfevents*"))

    labels, predictions = planted / "test.jsonl", tmp_path / "predictions.jsonl"
    moved = shutil.move(planted, tmp_path / "moved")
    labels = moved / labels.name
    assert (
        run("predict", labels, "--features", moved, "--model", out, "--out", predictions).status
        == 0
    )
    assert run("evaluate", predictions, labels, "--json").json["brief"] == pytest.approx(
        read(out / "metrics.json")["last"]["test"]["brief"], abs=0.02
    )


@pytest.mark.parametrize("per_category", ["false", "true"])
def test_a_model_of_stored_features_says_so_when_given_a_video(
    train, run, planted, out, film, per_category
):
    train(f"data.per_category={per_category}")
    assert "cannot extract" in run("find", "a dog", film, "--model", out).error
    arguments = [planted / "test.jsonl", "--model", out, "--out", out / "p.jsonl"]
    assert "cannot extract" in run("predict", *arguments, "--videos", film.parent).error


def test_the_seed_decides_the_weights(train, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(f"train.seed={seed}", folder=tmp_path / name)
    first, again, other = (weights(tmp_path / name)["salience.weight"] for name in "abc")
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_a_saved_recipe_repeats_its_run(train, run, out, tmp_path):
    train("train.seed=5", "loss.ebm=0.3")
    run("train", out / "recipe.json", "--out", tmp_path / "again")
    torch.testing.assert_close(weights(tmp_path / "again"), weights(out), atol=0, rtol=0)


def test_nothing_is_overwritten(train, planted, out):
    train()
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert "add --resume" in train().error
    assert "train.epochs was 2, and is now 3" in train("train.epochs=3", "--resume").error
    assert "not empty" in train("--seeds", "0", "--resume").error
    assert "not empty" in train("--resume", folder=planted).error
    assert "is a file" in train(folder=planted / "test.jsonl").error
    assert train("--resume").status == 0
    assert before == {path: path.read_bytes() for path in before}


@MODELS
def test_a_killed_run_resumes_exactly(train, planted, out, tmp_path, model):
    settings = ["train.epochs=10", "train.schedule=cosine", "train.choose_epoch=test"]
    settings.append("train.time_warp=0.2")
    train(*settings, model=model, folder=tmp_path / "unbroken")
    arguments = command(planted, model, *settings, "train.save_seconds=0", "--out", out)
    with subprocess.Popen(arguments) as process:
        while process.poll() is None and not (out / "resume.ckpt").exists():
            time.sleep(0.01)
        process.kill()
    assert (out / "resume.ckpt").exists()
    assert not (out / "metrics.json").exists()
    (shutil.copytree(out, cut := tmp_path / "cut") / "resume.ckpt").write_bytes(b"PK\3\4")
    if model == "demaformer":
        assert "starts again" in train(*settings, "--resume", model=model, folder=cut).err
        torch.testing.assert_close(weights(cut), weights(tmp_path / "unbroken"), atol=0, rtol=0)
    assert train(*settings, "--resume", model=model).status == 0
    torch.testing.assert_close(weights(out), weights(tmp_path / "unbroken"), atol=0, rtol=0)
    for name in ("history.json", "metrics.json"):
        assert read(out / name) == read(tmp_path / "unbroken" / name)


def test_two_processes_match_one(train, planted, out, tmp_path):
    model = "msdetr"  # the test of SLURM has DemaFormer
    settings = [f"model.{key}=0" for key in NO_CHANCE[model]]
    settings += ["data.per_category=true", "train.epochs=3"]
    train(*settings, model=model, folder=tmp_path / "one")
    ended = subprocess.run(
        command(planted, model, *settings, "train.devices=2", "--out", out),
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stdout.count("The test split")) == (0, 1), ended.stderr
    for part in ("01-a", "02-b"):
        two, one = (read(folder / part / "history.json") for folder in (out, tmp_path / "one"))
        assert two["epochs"] == [pytest.approx(epoch, rel=1e-4) for epoch in one["epochs"]]
        # Adam takes whole steps even on gradients that are only rounding, so not every weight.
        two, one = (
            torch.cat([w.flatten() for w in weights(f / part).values()])
            for f in (out, tmp_path / "one")
        )
        assert torch.isclose(two, one, atol=1e-6).float().mean() > 0.97


def slurm(**variables):
    return {f"SLURM_{name}": str(value) for name, value in variables.items()}


@pytest.mark.parametrize(
    ("job", "devices"),
    [
        (slurm(NTASKS=4), 1),
        (slurm(NTASKS=2), 2),  # Lightning supports only --ntasks-per-node
        (slurm(NTASKS=1), 2),
        (slurm(NTASKS=2, NTASKS_PER_NODE=2), 1),
        (slurm(NTASKS=2, NTASKS_PER_NODE=1, NNODES=2), 2),
    ],
)
def test_a_slurm_job_of_another_shape_is_refused(train, out, monkeypatch, job, devices):
    for name, value in job.items():
        monkeypatch.setenv(name, value)
    assert f"--ntasks-per-node={devices} --nodes=1" in train(f"train.devices={devices}").error
    assert not out.exists()


def test_an_interactive_slurm_job_may_have_any_shape(train, monkeypatch):
    for name, value in slurm(NTASKS=4, JOB_NAME="interactive").items():
        monkeypatch.setenv(name, value)
    assert train().status == 0


def test_two_slurm_tasks_match_one_process(train, planted, out, tmp_path):
    settings = [f"model.{key}=0" for key in NO_CHANCE["demaformer"]] + ["loss.ebm=0"]
    train(*settings, folder=tmp_path / "one")
    settings += ["train.devices=2", "--out", out]
    job = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    job |= slurm(NTASKS=2, NTASKS_PER_NODE=2, NNODES=1)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("Another job's, which must not be loaded.")
    tasks = [
        subprocess.Popen(
            command(planted, "demaformer", *settings),
            env=job | slurm(PROCID=rank, LOCALID=rank, NODEID=0),
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        printed = [task.communicate(timeout=300)[0] for task in tasks]
    finally:
        for task in tasks:
            task.kill()
    assert [task.returncode for task in tasks] == [0, 0]
    assert ["The test split" in text for text in printed] == [True, False]
    two, one = (read(folder / "history.json")["epochs"] for folder in (out, tmp_path / "one"))
    assert two == [pytest.approx(epoch, rel=1e-4) for epoch in one]


@MODELS
def test_mixed_precision_trains(train, model):
    assert train("train.precision=bf16-mixed", model=model).status == 0


@MODELS
def test_a_loss_that_is_not_finite_ends_the_run(train, out, model):
    assert "stopped being finite" in train("train.learning_rate=1e30", model=model).error
    assert not (out / "model.safetensors").exists()


def test_fine_tuning_starts_from_another_run(train, out, tmp_path):
    train()
    start = [f"train.start_from={out}", "train.seed=9"]
    train(*start, "train.learning_rate=1e-9", folder=tmp_path / "tuned")
    torch.testing.assert_close(weights(tmp_path / "tuned"), weights(out))
    refused = tmp_path / "refused"
    assert "other shapes" in train(*start, "model.width=8", folder=refused).error
    assert "video=12" in train(*start, "data.endpoints=true", folder=refused).error
    assert "cannot start a msdetr" in train(*start, model="msdetr", folder=refused).error
    assert not refused.exists()


def test_the_test_split_is_not_looked_at_unless_asked(train, out):
    train()
    assert not any("test" in name for name in read(out / "history.json")["epochs"][0])
    assert list(read(out / "metrics.json")) == ["version", "last"]


def test_an_epoch_chosen_on_the_test_split_is_labelled(train, out):
    printed = train("train.choose_epoch=test", "train.epochs=6").out
    metrics, epochs = read(out / "metrics.json"), read(out / "history.json")["epochs"]
    figures = [epoch["test/R1@0.7"] for epoch in epochs]
    assert "epoch chosen on test" in printed
    assert metrics["choice"]["epochs"] == {"all": figures.index(max(figures)) + 1}
    assert metrics["chosen"]["test"]["brief"]["R1@0.7"] == max(figures)
    assert metrics["last"]["test"]["brief"]["R1@0.7"] == figures[-1]


def test_holding_videos_out_leaves_the_test_split_unread(train, planted, out):
    (planted / "test.jsonl").unlink()
    train("data.hold_out=4", "train.choose_epoch=validation")
    assert {k: v["videos"] for k, v in read(out / "metrics.json")["chosen"].items()} == {
        "validation": 2
    }


def test_each_category_is_answered_by_its_own_model(train, run, planted, out, tmp_path):
    train("data.per_category=true")
    again = tmp_path / "predictions.jsonl"
    run("predict", planted / "test.jsonl", "--features", planted, "--model", out, "--out", again)
    ours, during = (
        {
            p["vid"]: p["pred_saliency_scores"]
            for p in map(json.loads, path.read_text().splitlines())
        }
        for path in (again, out / "predictions" / "test-last.jsonl")
    )
    assert ours == {video: pytest.approx(values, abs=2e-4) for video, values in during.items()}


def test_categories_without_models_of_their_own_share_one():
    grounders = load_grounders(Path(__file__).parent / "samples" / "msdetr-v1", ["a", "b", "a"])
    assert grounders["a"] is grounders["b"]


def test_a_study_gives_means_spreads_and_paired_differences(train, out):
    same = "train.score_every=2"  # changes nothing, so the paired interval has no width
    printed = train("--seeds", "1,2", "--vary", "no-ebm", "--vary", same).out
    rows = read(out / "study.json")["tables"][0]["rows"]
    first, second = (
        read(out / "base" / f"seed-{seed}" / "metrics.json")["last"]["test"]["brief"]["mIoU"]
        for seed in (1, 2)
    )
    base, varied = rows["base"]["mIoU"], rows["no-ebm"]["mIoU"]
    assert base["mean"] == pytest.approx((first + second) / 2, abs=0.01)
    assert base["spread"] == pytest.approx(abs(first - second) / 2**0.5, abs=0.01)
    assert varied["difference"] == pytest.approx(varied["mean"] - base["mean"])
    assert varied["interval"][0] < varied["interval"][1]
    assert rows[same]["mIoU"]["interval"] == [0, 0]
    assert "no-ebm" in printed


@MODELS
def test_a_checkpoint_of_version_1_predicts_as_it_did(run, planted, tmp_path, model):
    """Add samples for later versions; never alter one."""
    sample, again = Path(__file__).parent / "samples" / f"{model}-v1", tmp_path / "again.jsonl"
    run("predict", planted / "test.jsonl", "--features", planted, "--model", sample, "--out", again)
    now, then = (
        json.loads(p.read_text().splitlines()[0]) for p in (again, sample / "test-last.jsonl")
    )
    assert now["pred_relevant_windows"][0] == pytest.approx(
        then["pred_relevant_windows"][0], abs=1e-3
    )
    assert now["pred_saliency_scores"] == pytest.approx(then["pred_saliency_scores"], abs=1e-3)
    arguments = [sample / "recipe.json", f"data.root={planted}", "--out", tmp_path / "run"]
    assert run("train", *arguments).status == 0


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", '{"version": 2}', "Upgrade vidspan"),
        ("config.json", '{"model_type": "bert"}', "did not write this"),
        ("model.safetensors", "cut", "not a complete vidspan checkpoint"),
    ],
)
def test_an_unusable_checkpoint(run, film, tmp_path, name, content, cause):
    folder = shutil.copytree(Path(__file__).parent / "samples" / "msdetr-v1", tmp_path / "model")
    (folder / name).write_text(content)
    assert cause in run("find", "a dog", film, "--model", folder).error


def test_tvsum_trains_as_it_stands(run, benchmark_data, out):
    settings = [f"data.root={benchmark_data / 'tvsum'}", "data.categories=[BK,VT]"]
    run("train", "demaformer-tvsum", *settings, "train.epochs=1", "train.pictures=0", "--out", out)
    figures = read(out / "metrics.json")["last"]["test"]["brief"]
    assert list(figures) == ["top5-mAP", "top5-mAP-BK", "top5-mAP-VT"]
