"""What a folder gives, beside its files one by one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vidspan
from support import lookalike
from support.cameras import camera
from support.videos import restless, shots, write_video
from vidspan.api import request
from vidspan.core.features import FrameChange, l2_normalise
from vidspan.encoders.model_ref import DEFAULT_ENCODER
from vidspan.library.catalogue.catalogue import Catalogue
from vidspan.models.loading import load_grounder
from vidspan.search.copies import Signature, SignatureIndex
from vidspan.search.scope import ScopedIndex
from vidspan.streams.candidate import Video


def names(moments):
    return {Path(moment.video).name for moment in moments}


def test_one_video_keeps_the_grounders_own_scores(planted):
    video = lookalike.footage(150, [50, 70])
    found = planted(video).search("it", top=3, min_score=0)
    expected = load_grounder(None).ground(video, lookalike.QUERY, 3).scores
    assert [moment.score for moment in found] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("settings", [{"top": 10**6}, {"all": True}], ids=["top", "all"])
def test_no_video_drops_out(planted, settings):
    matching_throughout = lookalike.scene(3000, [(0, 3000)])  # it has all the best rows
    library = planted(matching_throughout, *[(12, [])] * 120)
    assert len(names(library.search("it", min_score=0, **settings))) == 121


def test_a_folder_lists_what_its_files_list(planted, tmp_path):
    clips = [lookalike.scene(3, [(0, 3)], strength=0.13, seed=seed) for seed in range(40)]
    library, files = planted(*clips, *[(60, [])] * 40), [tmp_path / f"{n}.mp4" for n in range(80)]

    def listed(within):
        found = library.search("it", within=within, all=True)
        return {
            (moment.video, moment.start, moment.end, round(moment.score, 2)) for moment in found
        }

    alone = set().union(*map(listed, files))
    assert len(alone) >= 30
    assert listed(tmp_path) == alone


def test_a_search_reads_only_the_files_that_it_found(planted, monkeypatch):
    library, read = planted((600, [100, 120]), *[(600, [])] * 200), []
    original = Catalogue._listing

    def counted(*arguments):
        read.extend((listing := original(*arguments)).files)
        return listing

    monkeypatch.setattr(Catalogue, "_listing", counted)
    assert library.search("it")[0].start == 100
    assert 0 < len(set(read)) <= 3 * 24  # each with the two whose names come next to its own


def test_lookalike_clips_are_not_taken_for_copies(planted):
    clips = [lookalike.scene(8, [(0, 8)], noise=0.0001 * number) for number in range(1, 31)]
    found = planted(*clips).search("it", top=100)
    assert (len(names(found)), {moment.copies for moment in found}) == (30, {()})


def test_a_copy_is_as_long_and_looks_and_moves_alike():
    generator, still = np.random.default_rng(0), lookalike.footage(12, [])
    one, other = generator.exponential(0.02, (2, len(still.change.times)))

    def is_copy(motion, noise=0.0, clips=6):
        embeddings = l2_normalise(still.embeddings + generator.normal(0, noise, (6, 768)))
        master, copy = (
            replace(still, change=FrameChange(still.change.times, m, m)) for m in (one, motion)
        )
        copy = replace(copy, embeddings=embeddings).part(0, clips)
        index = SignatureIndex(DEFAULT_ENCODER)
        index.add(Video("master", "", "", master.duration), Signature.of(master))
        return index.add(Video("copy", "", "", copy.duration), Signature.of(copy))

    assert is_copy(0.7 * one + 0.05 * other, 0.01).name == "master"
    assert [is_copy(other), is_copy(one, 0.1), is_copy(one, clips=5)] == [None] * 3


@pytest.mark.usefixtures("colour_encoder")
def test_a_cameras_files_are_copies_only_if_the_same_things_move_in_them(tmp_path):
    def passing(top, lefts):
        boxes = [(left, top, left + 0.1, top + 0.2) for left in lefts]
        steps = [("red", 8 + n / 5, 8 + (n + 1) / 5, box) for n, box in enumerate(boxes)]
        return camera(20, *steps)

    (folder := tmp_path / "camera").mkdir()
    rightwards = np.linspace(0.1, 0.8, 20)
    for name, frames, quality in [
        ("high", passing(0.1, rightwards), "18"),
        ("high again", passing(0.1, rightwards), "26"),
        ("low", passing(0.2, rightwards), "18"),
        ("back", passing(0.1, rightwards[::-1]), "18"),
    ]:
        write_video(folder / f"{name}.mp4", frames, rate=5, options={"crf": quality})
    found = vidspan.find("red", folder, all=True, min_score=0)
    groups = {tuple(sorted(Path(name).stem for name in (m.video, *m.copies))) for m in found}
    assert groups == {("back",), ("high", "high again"), ("low",)}


@pytest.mark.usefixtures("colour_encoder")
@pytest.mark.parametrize("options", [[], ["--all"]])
def test_a_result_names_its_copies(run, shoot, options):
    frames = shots(("grey", 10), ("red", 6), ("grey", 8), size=(48, 32))
    write_video(shoot / "red-proxy.mkv", frames, options={"crf": "35"})
    (shoot / "red again.mp4").write_bytes((shoot / "red.mp4").read_bytes())
    write_video(shoot / "as long.mp4", restless(24))
    moments = run("find", "red", shoot, "--json", *options).json["moments"]
    (moment,) = (m for m in moments if "as long" not in m["video"])
    files = sorted(Path(name).name for name in (moment["video"], *moment["copies"]))
    assert files == ["red again.mp4", "red-proxy.mkv", "red.mp4"]
    assert "also in " in run("find", "red", shoot).out


@pytest.mark.usefixtures("colour_encoder", "settled")
def test_a_copy_stands_in_for_a_deleted_file(library, shoot):
    (shoot / "spare.mp4").write_bytes((shoot / "red.mp4").read_bytes())
    library.index(shoot)
    assert library.search("red")[0].copies == (str(shoot / "spare.mp4"),)
    (shoot / "red.mp4").unlink()
    assert [(m.video, m.copies) for m in library.search("red")] == [(str(shoot / "spare.mp4"), ())]
    assert vidspan.find("red", shoot) == library.search("red")


def test_a_filter_that_nothing_passes_does_not_search_everything(planted, monkeypatch):
    library, read = planted(*[(600, [])] * 200), set()
    original = ScopedIndex.read
    monkeypatch.setattr(ScopedIndex, "read", lambda self, key: read.add(key) or original(self, key))
    monkeypatch.setattr(request, "MAX_RESULTS", 20)
    assert library.search("it", min_score=0, min_length=700) == []
    assert 0 < len(read) <= 4 * 24  # frames, and the regions of each and of its two neighbours
