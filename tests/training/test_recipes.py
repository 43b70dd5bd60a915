import re
import sys

import pytest

from vidspan import VidspanError
from vidspan.models.checkpoints.checkpoint import load_checkpoint
from vidspan.models.checkpoints.config import shipped_folder
from vidspan.training.data.splits import read_splits
from vidspan.training.recipe import ablations, load_recipe, shipped_recipes


def test_each_model_has_a_recipe_for_every_moment_benchmark(run):
    listed = {line.split()[0] for line in run("train", "--list").out.splitlines()}
    assert listed >= {
        *(
            f"{model}-{data}"
            for model in ("demaformer", "msdetr")
            for data in ("qvhighlights", "charades", "activitynet", "tacos")
        ),
        "demaformer-tvsum",
        "demaformer-youtube",
        "demaformer-qvhighlights-asr",
    }


LOOKALIKES = ["demaformer-lookalikes", "msdetr-lookalikes"]
RAW = [n for n in shipped_recipes() if not re.match(r"(?!.*reels)(demaformer|msdetr|matching)-", n)]
OURS = [name for name in shipped_recipes() if name.startswith("matching-")]
RAW.remove("scorer")


@pytest.mark.parametrize("name", RAW)
def test_a_recipe_for_raw_video_is_of_a_shipped_models_size(name):
    labels = [] if "speech" in name else ["data.labels=labels.csv"]
    recipe = load_recipe(name, ["data.videos=.", *labels])
    shipped = load_checkpoint(shipped_folder(recipe.architecture))
    assert (recipe.model, recipe.cues) == (shipped.settings, shipped.head)


@pytest.mark.parametrize("name", LOOKALIKES)
def test_each_ablation_changes_a_lookalike_recipe(name):
    data = ["data.videos=.", "data.labels=labels.csv"]
    recipes = [load_recipe(name, data + changes) for changes in ([], *ablations(name).values())]
    assert len({str(recipe) for recipe in recipes}) == 3


def test_a_setting_in_a_nested_table_changes_alone():
    name, data = LOOKALIKES[0], ["data.videos=.", "data.labels=labels.csv"]
    shares = load_recipe(name, [*data, "data.lookalikes.stills=0.1"]).data.lookalikes
    assert (shares.stills, shares.neighbours) == (0.1, 0.2)
    with pytest.raises(VidspanError, match=r"data.lookalikes.still\. Try: stills\."):
        load_recipe(name, [*data, "data.lookalikes.still=0.1"])


@pytest.mark.parametrize(
    "name", sorted({*shipped_recipes()} - {*RAW, *OURS, *LOOKALIKES, "scorer"})
)
def test_a_recipe_is_valid_at_both_sizes_and_each_ablation_changes_it(name):
    paper, small = (["data.root=.", f"model.size={size}"] for size in ("paper", "small"))
    assert load_recipe(name, small).model.width < load_recipe(name, paper).model.width
    for label, changes in ablations(name).items():
        assert load_recipe(name, small + changes) != load_recipe(name, small)
        if label != "no-iou":  # which takes away what only the small size adds
            assert load_recipe(name, paper + changes) != load_recipe(name, paper)


@pytest.mark.parametrize("name", OURS)
def test_each_ablation_changes_a_recipe_of_our_own(name):
    data, varied = ["data.root=.", "data.train=train.jsonl"], [[], *ablations(name).values()]
    assert len({str(load_recipe(name, data + changes)) for changes in varied}) == len(varied) > 1


@pytest.mark.parametrize(
    "split", [[], ["data.hold_out=2"], ["data.test=none", "data.test_every=2"]], ids=str
)
def test_auxiliary_queries_are_used_only_on_training_videos(planted, split):
    lines = [
        line for s in ("train", "test") for line in (planted / f"{s}.jsonl").read_text().split("\n")
    ]
    (planted / "more.jsonl").write_text("\n".join(lines).replace('"A ', '"More '))
    plain, extended = (
        read_splits(load_recipe(str(planted / "demaformer.toml"), split + more).data)
        for more in ([], ["data.auxiliary=more.jsonl"])
    )
    added = [example.video for example in extended["train"] if example.query.startswith("More")]
    assert added == [example.video for example in plain["train"]]
    sizes = {name: len(queries) * (1 + (name == "train")) for name, queries in plain.items()}
    assert {name: len(queries) for name, queries in extended.items()} == sizes


def test_changes_win_over_the_size_and_are_read_by_type():
    changes = ["model.width=32", "model.size=small", "data.root=1e3", "data.audio=none"]
    recipe = load_recipe("demaformer-tvsum", [*changes, "data.categories=[BK, VT]"])
    assert (recipe.model.width, recipe.data.audio, recipe.data.categories) == (32, (), ("BK", "VT"))
    assert recipe.data.root.endswith("1e3")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train.epoch=2"], "no setting train.epoch. Try: epochs"),
        (["train.epochs=0", "train.seed=x"], "greater than 0. train.seed is 'x'"),
        (["train.learning_rate=nan"], "finite"),
        (["epochs=2"], "SECTION.NAME=VALUE"),
        (["model.heads=3"], "multiple of heads"),
        (["model.size=huge"], "no such size"),
        (["model.name=detr"], "Try: demaformer, msdetr"),
        (["data.layout=mine"], "Try: moment-detr"),
        (["data.auxiliary=test.jsonl"], "none of its queries is on a training video"),
        (["data.auxiliary=more.jsonl"], "lacks more.jsonl"),
        (["data.quality=fast"], "need layout=videos"),
        (["data.layout=videos", "data.audio=a.npy"], "no use for video, audio"),
        (["data.layout=videos", "data.text=glove.txt"], "must name a transformers model"),
        (["data.layout=extracted", "data.quality=fast"], "Give it to `vidspan extract`"),
        (["data.root=nowhere"], "there is no folder"),
        (["data.test_every=5"], "only one of"),
        (["data.categories=[z]"], "no training query is of 'z'"),
        (["train.choose_epoch=validation"], "no such split"),
        (["train.devices=3"], "multiple of the 3 devices"),
        (["--seeds", "a,b"], "whole numbers"),
        (["--vary", "no-ebms"], "one of: no-damping"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(train, out, arguments, cause):
    assert cause in train(*arguments).error
    assert not out.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[train", "not valid TOML"),
        ("[trian]", "'trian' is not one of the tables"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "demaformer-tvsun"', "Try demaformer-tvsum"),
        ('extends = "demaformer-tvsum"', "data.root is not set"),
        ("version = 2", "version 1"),
    ],
)
def test_a_faulty_recipe_file(run, write, out, text, cause):
    assert cause in run("train", write(text, "mine.toml"), "--out", out).error


def test_a_missing_extra_gives_the_command_that_installs_it(train, planted, monkeypatch):
    (planted / "test.hdf5").write_text("any")
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install 'vidspan[train]'" in train("data.video=test.hdf5").error


def test_the_charades_fifth_split_and_its_held_out_videos(benchmark_data):
    def splits(*changes):
        root = f"data.root={benchmark_data / 'annotations' / 'charades'}"
        return read_splits(load_recipe("msdetr-charades-fifth", [root, *changes]).data)

    whole, held = splits(), splits("data.hold_out=5")
    assert {name: len(queries) for name, queries in whole.items()} == {"train": 2927, "test": 793}
    videos = {name: {example.video for example in queries} for name, queries in held.items()}
    assert list(videos) == ["train", "validation"]
    assert not videos["validation"] & (videos["train"] | {e.video for e in whole["test"]})


def test_a_recipes_suffix_may_be_in_capitals(write):
    file = write('extends = ["demaformer-tvsum"]\n[train]\nseed = 7\n', "RECIPE.TOML")
    assert load_recipe(str(file), ["data.root=."]).train.seed == 7
