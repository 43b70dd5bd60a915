"""What bf5835a stored opens whole. It knew its videos as /footage/videos."""

import json
import shutil
from pathlib import Path

import pytest

import vidspan
from release.answers import RED, place, places
from release.processes import serving
from vidspan import Library

pytestmark = pytest.mark.real_encoder

DURATIONS = {"blue": 12, "camera": 40, "green": 13, "red": 16, "slides": 6, "yellow": 12}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    root = shutil.copytree(Path(__file__).with_name("bf5835a"), tmp_path / "copy")
    monkeypatch.setenv("VIDSPAN_HOME", str(root / "store"))
    return root


def features(root):
    return {file: file.read_bytes() for file in root.glob("store/videos/*/*/*.safetensors")}


def test_its_catalogue_is_listed(stored):
    videos = Library().videos()
    assert {Path(video.path).stem: video.duration for video in videos} == DURATIONS
    assert {video.status for video in videos} == {"offline"}
    assert [video.lines for video in videos] == [1, 0, 0, 0, 0, 0]


def test_its_list_of_folders_is_kept(stored):
    Library().index(stored / "videos")
    folders = json.loads((stored / "store" / "folders.json").read_text())["folders"]
    assert set(folders) == {"/footage/videos", str(stored / "videos")}


def test_every_stream_is_searched_and_only_tracks_are_added(stored):
    before, videos = features(stored), stored / "videos"
    assert Library().index(videos).recognised == len(DURATIONS)

    def best(query, name, **options):
        return vidspan.find(query, videos / name, min_score=0, **options)[0]

    assert place(best(RED, "red.mp4", model="similarity")) == ("red.mp4", 4, 9)
    assert place(best("trains running late", "blue.mp4", match="said")) == ("blue.mp4", 1, 3)
    assert place(best("INV-20931", "slides.mp4", match="written")) == ("slides.mp4", 3, 6)
    assert Library().index(videos / "red.mp4", listen=True).encoded == 0
    box = best("a red square", "camera.mp4")
    assert (place(box), box.region is not None) == (("camera.mp4", 20, 24), True)
    after = features(stored)
    assert before.items() <= after.items()
    assert {file.name.partition("-")[0] for file in after.keys() - before.keys()} == {"regions"}


def test_its_labels_and_selects_are_served(stored):
    with serving(stored / "videos", VIDSPAN_HOME=stored / "store") as server:
        labels = server.json("GET /api/labels/items")["labels"]
        (summary,) = server.json("GET /api/selects")["collections"]
        selects = server.json(f"GET /api/selects/{summary['id']}")["moments"]
        ids = server.ids()
    assert {(x["query"], x["verdict"], *place(x)) for x in labels} == {
        (RED, "accept", "red.mp4", 4, 9),
        (RED, "reject", "red.mp4", 12, 16),
        (RED, "absent", "green.mp4", 0, 13),
        ("ein grünes Bild", "accept", "green.mp4", 0, 4),
    }
    assert summary["name"] == "Rough cut é"
    assert places(selects) == [("red.mp4", 4, 6), ("blue.mp4", 1, 3), ("slides.mp4", 3, 6)]
    assert [(x["query"], x["score"], x["said"], x["written"]) for x in selects] == [
        (RED, 0.9, None, None),
        (None, None, "The trains are running late today.", None),
        (None, None, None, "Invoice INV-20931"),
    ]
    assert all(x["video"]["id"] == ids[x["video"]["title"]] for x in [*labels, *selects])


def test_a_rankers_run_searches_and_its_recipe_fits_a_scorer(cli, stored, tmp_path):
    run, videos = stored / "runs" / "ranked", stored / "videos"
    # As that release ranked them. Without the ranker, the red square at the camera comes first.
    ranked = vidspan.find(RED, videos, model=run, top=2)
    assert sorted(places(ranked)) == [("red.mp4", 4, 9), ("yellow.mp4", 8, 12)]

    moved = [f"data.videos={videos}", f"data.labels={stored / 'labels.csv'}"]
    fitted = cli("train", run / "recipe.json", *moved, "--out", new := tmp_path / "new")
    assert fitted.status == 0, fitted.err
    assert sorted(fold.name for fold in new.glob("fold-*")) == ["fold-0", "fold-1"]
    assert place(vidspan.find(RED, videos / "red.mp4", model=new)[0]) == ("red.mp4", 4, 9)
