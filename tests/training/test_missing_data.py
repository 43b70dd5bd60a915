import json

import pytest

from vidspan.training.data.splits import read_splits
from vidspan.training.recipe import load_recipe


def test_all_that_is_missing_is_named_at_once_with_its_source(run, tmp_path, out):
    (tmp_path / "data" / "rgb_features").mkdir(parents=True)
    error = run(
        "train", "demaformer-charades", f"data.root={tmp_path / 'data'}", "--out", out
    ).error
    for missing in (
        "charades_sta_train.txt, Charades_v1_train.csv, Charades_v1_test.csv (from github.com/mic",
        "opt_features, audio_features (from github.com/TencentARC/UMT)",
        "glove.6B.300d.txt (from nlp.stanford.edu",
    ):
        assert missing in error
    assert "rgb_features" not in error
    assert len(error) - len(str(tmp_path)) < 400
    assert not out.exists()


def test_a_missing_root_says_what_it_should_hold(run, tmp_path, out):
    error = run("train", "demaformer-tvsum", f"data.root={tmp_path / 'data'}", "--out", out).error
    assert "no folder" in error
    assert "tvsum_anno.json, video_features, audio_features, query_features (from" in error


def test_a_missing_test_file_does_not_stop_training(train, out):
    ended = train("data.test=withheld.jsonl")
    assert ended.status == 0
    assert "withheld.jsonl: no such file, so this run scores no test split" in ended.err
    assert (out / "model.safetensors").exists()
    assert "test" not in json.loads((out / "metrics.json").read_text())["last"]


def test_many_missing_features_are_counted(train, planted):
    files = sorted(planted.rglob("*.np[yz]"))
    for path in files[1:]:
        path.unlink()
    error = train().error
    assert "That folder lacks" in error
    assert len(error) < 800 < sum(len(str(path)) for path in files)


@pytest.mark.parametrize("is_own", [False, True])
def test_umts_split_is_used_unless_the_folder_has_its_own(write, tmp_path, is_own):
    trained, tested, unlisted = "WxtbjNsCQ8A", "Se3oxnaPsz0", "unlisted"
    video = {"title": "bees", "domain": "BK", "frames": 60, "fps": 30, "anno": [[1] * 20]}
    write(json.dumps(dict.fromkeys([trained, tested, unlisted], video)), "tvsum_anno.json")
    if is_own:
        trained, tested = tested, unlisted
        write(json.dumps({"BK": {"train": [trained], "val": [tested]}}), "splits.json")
    splits = read_splits(load_recipe("demaformer-tvsum", [f"data.root={tmp_path}"]).data)
    videos = {name: [example.video for example in split] for name, split in splits.items()}
    assert videos == {"train": [trained], "test": [tested]}


def test_a_split_of_another_name_is_never_replaced_by_umts(run, tmp_path, out):
    settings = [f"data.root={tmp_path}", "data.splits=mine.json"]
    assert "mine.json" in run("train", "demaformer-tvsum", *settings, "--out", out).error
