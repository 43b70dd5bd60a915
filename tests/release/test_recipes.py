"""Every recipe, ablation, layout and setting that `vidspan train` knew by name."""

import json

import pytest

from release import data_sets
from release.data_sets import TEST, write_annotations, write_features
from release.samples import TRANSCRIBER, records
from release.surface import covers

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

# For each stored run, another value of every setting in its recipe.json, or of those that an
# earlier run here lacks. Settings that a semicolon joins are valid only together.
OTHER_VALUES = {
    "runs/msdetr": """
        model.width=16 model.heads=4 model.dropout=0.2 model.input_dropout=0.2 model.frames=64
        model.max_tokens=9 model.encoder=BR model.reductions=[2] model.multi_scale=false
        model.masked_words=0 model.decoder_layers=2 model.highlight=false model.templates=5
        model.groups=1 model.roi_bins=2
        loss.span=1 loss.masked_word=1 loss.iou=1 loss.l1=2 loss.truncate_below=0.5
        data.video=[{video}.npz] data.audio=[{video}.npy] data.text=none data.normalise=true
        data.centre=true data.endpoints=true data.max_clips=9 data.max_tokens=9
        data.train=test.jsonl data.validation=test.jsonl data.test=none
        data.splits=splits.json;data.test=none data.test_every=2;data.test=none data.hold_out=2
        data.fold=1 data.per_category=true data.categories=[a] data.skip_faulty=true data.limit=2
        data.dataset=tacos data.layout=ms-detr
        train.epochs=1 train.batch_size=2 train.optimiser=adam train.learning_rate=0.1
        train.weight_decay=0 train.schedule=cosine train.clip_norm=1 train.time_warp=0.1
        train.seed=1 train.start_from=msdetr train.choose_epoch=last train.choose_epoch=validation
        train.score_every=2 train.pictures=1 train.precision=auto train.precision=bf16-mixed
        train.precision=16-mixed train.compile=true train.accelerator=auto train.accelerator=cuda
        train.accelerator=mps train.devices=2 train.machines=2 train.workers=1 train.save_seconds=1
        data.annotations=NOWHERE
    """,
    "runs/categories": """
        model.width=8 model.heads=1 model.encoder_layers=2 model.decoder_layers=2 model.dropout=0
        model.video_dropout=0 model.text_dropout=0 model.positions=false model.ema=off
        model.activation=relu model.moments=false model.offset=false model.nms=0.5
        loss.matching=printed loss.salience=2 loss.salience_target=iou loss.centre=1 loss.width=1
        loss.offset=1 loss.iou=1 loss.ebm=0 loss.energy=pooled-cosine loss.energy_penalty=0
        loss.positive_from=0.5 loss.langevin_steps=3 loss.langevin_variance=0.2
        loss.least_negative_weight=0.2
    """,
    "store/models/mine-2": """
        cues.width=8 cues.dilations=[1] cues.embeddings=false cues.dropout=0 cues.edge_loss=2
        data.labels=[NOWHERE] data.speech=true;data.labels=none;data.videos=NOWHERE
        data.transcriber=openai/whisper-tiny;data.speech=true;data.labels=none;data.videos=NOWHERE
        data.encoder=encoder data.sound=openai/whisper-tiny data.quality=fast data.quality=best
        data.hold_out=none data.fold=1 data.remix=0.5 data.absent=0 data.answered=0.5 data.limit=2
        data.videos=footage data.features=features
    """,
}


@covers("train", "--list")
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
    assert metrics["against_default"]["verdict"] in ("better", "unclear", "no better")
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


@pytest.mark.parametrize("folder", OTHER_VALUES)
def test_every_setting_can_be_changed(cli, files, tmp_path, folder):
    """Settings are checked before the data are looked for, which are not there."""
    recipe, nowhere = files.root / folder / "recipe.json", tmp_path / "nowhere"
    absent = "data.labels" if "cues" in json.loads(recipe.read_text()) else "data.root"

    def is_accepted(changes):
        changes = changes.replace("NOWHERE", str(nowhere)).split(";")
        command = ["train", recipe, f"{absent}={nowhere}", *changes, "--out", tmp_path / "run"]
        return "nowhere" in cli(*command).error

    assert [changes for changes in OTHER_VALUES[folder].split() if not is_accepted(changes)] == []
    assert not any(map(is_accepted, ["train.unknown=1", "train.optimiser=unknown"]))


def test_no_setting_is_left_out_above(files):
    changed = {change.partition("=")[0] for change in " ".join(OTHER_VALUES.values()).split()}
    stored = set()
    for folder in OTHER_VALUES:
        stored |= files.settings(folder).keys()
    assert stored - changed == {"model.name", "data.root"}
