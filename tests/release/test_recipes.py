"""Every recipe, ablation and layout that `vidspan train` knew by name."""

import json

import pytest

from release import data_sets
from release.data_sets import TEST, write_annotations, write_features
from release.samples import TRANSCRIBER, records

BRIEF = ["train.epochs=1", "train.pictures=0", "train.accelerator=cpu"]
GLOVE = "glove.6B.300d.txt"
SLOWFAST_AND_CLIP = "slowfast_features/{}.npz clip_features/{}.npz"
QVHIGHLIGHTS = f"{SLOWFAST_AND_CLIP} pann_features/{{}}.npy"
I3D = "video_features/{}_rgb.npy video_features/{}_opt.npy audio_features/{}.npy"
CHARADES = data_sets.charades, "charades_sta_train.txt charades_sta_test.txt"
FIFTH = data_sets.json_lines, "charades_test_release.jsonl", f"{{}}__ViT-B_32__fps_1.npz {GLOVE}"

# What each recipe finds in data.root: the annotations' format and files, and the features.
BENCHMARK_RECIPES = {
    "demaformer-qvhighlights": (
        data_sets.qvhighlights,
        "highlight_train_release.jsonl highlight_val_release.jsonl highlight_test_with_gt.jsonl",
        f"{QVHIGHLIGHTS} clip_text_features/qid{{}}.npz",
    ),
    "demaformer-qvhighlights-asr": (
        data_sets.json_lines,
        "subs_train.jsonl",
        f"{QVHIGHLIGHTS} clip_sub_features/qid{{}}.npz",
    ),
    "demaformer-charades": (
        *CHARADES,
        f"rgb_features/{{}}.npy opt_features/{{}}.npy audio_features/{{}}.npy {GLOVE}",
    ),
    "demaformer-tvsum": (data_sets.tvsum, "tvsum_anno.json", f"{I3D} query_features/{{}}.npz"),
    "demaformer-youtube": (data_sets.youtube, "youtube_anno.json", I3D),
    "demaformer-charades-fifth": FIFTH,
    "msdetr-charades-fifth": FIFTH,
    "msdetr-charades": (*CHARADES, f"i3d.hdf5 {GLOVE}"),
    "msdetr-activitynet": (
        data_sets.activitynet,
        "train.json val_1.json val_2.json",
        f"i3d.hdf5 {GLOVE}",
    ),
    "msdetr-tacos": (data_sets.tacos, "train.json val.json test.json", f"i3d.hdf5 {GLOVE}"),
}
VIDEO_RECIPES = ["finetune", "finetune-msdetr", "demaformer-reels", "msdetr-reels"]

# The layouts that no recipe above or among the samples has.
LAYOUTS = {
    ("moment-detr", "qvhighlights"): f"{SLOWFAST_AND_CLIP} clip_text_features/qid{{}}.npz",
    ("lighthouse", "charades"): "clip/{}.npz slowfast/{}.npz clip_text/qid{}.npz",
    ("lighthouse", "tacos"): "clip/{}.npz slowfast/{}.npz clip_text/{}.npz",
    ("lighthouse", "tvsum"): "clip/{}.npz slowfast/{}.npz clip_text/{}.npz",
    ("lighthouse", "youtube"): "clip/{}.npz slowfast/{}.npz clip_text/{}.npz",
    ("2d-tan", "activitynet"): f"sub_activitynet_v1-3.c3d.hdf5 {GLOVE}",
    ("2d-tan", "charades"): f"vgg_rgb_features.hdf5 {GLOVE}",
    ("2d-tan", "tacos"): f"tall_c3d_features.hdf5 {GLOVE}",
}
ABLATIONS = {
    "demaformer": "no-damping no-dema no-ebm elementwise-cosine pooled-cosine no-offset tanh relu "
    "gelu k-10 k-50 k-200 as-printed",
    "msdetr": "uni-scale single-scale BBBRR RBBBR cross-attention no-span-loss no-mask-loss "
    "no-auxiliary-loss encoder-3 encoder-4 encoder-6 decoder-2 decoder-3 decoder-4 decoder-6 "
    "groups-1 groups-3 groups-4",
}


def test_the_recipes_are_listed(cli):
    listed = cli("train", "--list")
    assert listed.status == 0
    assert {*BENCHMARK_RECIPES, *VIDEO_RECIPES, "pretrain-speech"} <= set(listed.out.split())


@pytest.mark.parametrize("name", BENCHMARK_RECIPES)
def test_a_recipe_trains_on_its_benchmarks_files(cli, tmp_path, name):
    (kind, annotations, features), root = BENCHMARK_RECIPES[name], tmp_path / "data"
    write_features(root, features)
    write_annotations(root, kind, annotations)
    changes = [f"data.root={root}", "model.size=small", "model.width=8", "model.heads=2", *BRIEF]
    if "fifth" in name:  # which would download a text model
        changes.append(f"data.text={GLOVE}")
    trained = cli("train", name, *changes, "--out", out := tmp_path / "run")
    assert trained.status == 0, trained.err
    scored = json.loads((out / "metrics.json").read_text())["last"]
    if name.endswith("asr"):
        assert (scored, (out / "model.safetensors").exists()) == ({}, True)
    else:
        assert ("validation" in scored) == ("val" in annotations)
        videos = [record["vid"] for record in records(out / "predictions" / "test-last.jsonl")]
        assert videos == (["v0"] if "fifth" in name else TEST)


@pytest.mark.real_encoder
@pytest.mark.parametrize("name", VIDEO_RECIPES)
def test_a_recipe_trains_on_the_old_labels(cli, old, tmp_path, name):
    before, out = old.features(), tmp_path / "run"
    trained = cli("train", name, f"data.labels={old.labels}", *BRIEF, "--out", out)
    assert trained.status == 0, trained.err
    config, metrics = (json.loads((out / f"{n}.json").read_text()) for n in ("config", "metrics"))
    assert config["model"] == ("msdetr" if "msdetr" in name else "demaformer")
    assert metrics["against_default"]["verdict"] in ("better", "unclear", "no better", "worse")
    assert old.features() == before


@pytest.mark.real_encoder
def test_a_recipe_trains_on_subtitles_and_a_transcript(cli, old, tmp_path):
    (talks := tmp_path / "talks").mkdir()
    for file in (old.blue, old.blue.with_suffix(".srt"), old.talk):
        file.rename(talks / file.name)
    out = tmp_path / "run"
    changes = [f"data.videos={talks}", f"data.transcriber={TRANSCRIBER}", "data.fold=1"]
    trained = cli("train", "pretrain-speech", *changes, *BRIEF, "--out", out)
    assert trained.status == 0, trained.err
    held_out = records(out / "predictions" / "validation-last.jsonl")
    assert [record["vid"] for record in held_out] == ["talk.mp4"] * 2


@pytest.mark.parametrize(("layout", "dataset"), LAYOUTS)
def test_a_layout_is_read(cli, files, tmp_path, layout, dataset):
    write_features(root := tmp_path / "data", LAYOUTS[layout, dataset])
    write_annotations(root, data_sets.json_lines, "train.jsonl test.jsonl")
    changes = [f"data.root={root}", f"data.layout={layout}", f"data.dataset={dataset}", *BRIEF]
    trained = cli("train", files.recipes / "demaformer.toml", *changes, "--out", tmp_path / "run")
    assert trained.status == 0, trained.err


@pytest.mark.parametrize("size", ["paper", "small"])
@pytest.mark.parametrize("name", BENCHMARK_RECIPES)
def test_a_recipe_has_its_sizes_and_ablations(cli, tmp_path, name, size):
    """Every variation is checked before the data are looked for, which are not there."""
    known = ABLATIONS[name.split("-")[0]].split()
    known += ["no-iou"] * (name == "demaformer-charades-fifth")
    command = ["train", name, f"data.root={tmp_path / 'nowhere'}", f"model.size={size}"]
    command += ["--out", tmp_path / "study", *(word for one in known for word in ("--vary", one))]
    assert "nowhere" in cli(*command).error
    assert "nowhere" not in cli(*command, "--vary", "unknown").error
