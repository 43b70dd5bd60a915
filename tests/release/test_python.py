"""Programs that use `vidspan.__all__`."""

import dataclasses
import inspect
import pickle
import shutil
from pathlib import Path

import pytest

import vidspan
from release.answers import GREEN, MSDETR_ANSWER, RED, answer, colours, place, places
from support.videos import shots, subtitles, write_video
from vidspan import Library, Moment, VidspanError, VidspanWarning

pytestmark = pytest.mark.real_encoder

SEARCH = {"image": None, "at": None, "match": "seen", "top": 5, "offset": 0}
SEARCH |= {"min_score": None, "min_length": None, "max_length": None}
CHOICE = {"model": None, "encoder": None, "progress": True}
# The arguments that may be given by position, and the defaults.
SIGNATURES = {
    "find": ("query path", SEARCH | CHOICE | {"quality": None}),
    "export": ("moments out", {"pad": 0, "copy": False, "overwrite": False, "progress": True}),
    "Moment": (
        "video start end score matched said query",
        {"matched": ("seen",), "said": None, "query": None},
    ),
    "Library": ("home", CHOICE | {"home": None}),
    "Library.index": ("self path", {"quality": None, "transcribe": False, "ray": None}),
    "Library.search": ("self query", SEARCH | {"query": None, "within": None}),
    "Library.videos": ("self within", {"within": None}),
    "Library.size": ("self", {}),
    "Library.forget": ("self path", {}),
    "Library.prune": ("self", {}),
}


def counts(summary):
    return summary.encoded, summary.recognised, summary.unchanged, summary.removed


@pytest.fixture(params=["find", "Library.search"])
def search(request, old):
    """Both take the same options."""

    def by_find(query, path, **options):
        return vidspan.find(query, path, model="similarity", **options)

    def by_library(query, path, **options):
        return Library(model="similarity").search(query, within=path, **options)

    return by_find if request.param == "find" else by_library


def test_the_names_are_there():
    names = {"Library", "Moment", "VidspanError", "VidspanWarning", "export", "find"}
    assert names <= set(vidspan.__all__) & set(dir(vidspan))
    assert issubclass(VidspanError, Exception)
    assert issubclass(VidspanWarning, UserWarning)


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_order_and_defaults(name):
    (positional, defaults), (first, _, method) = SIGNATURES[name], name.partition(".")
    function = getattr(vidspan, first)
    signature = inspect.signature(getattr(function, method) if method else function)
    names = positional.split()
    assert signature.bind(*names).arguments == dict(zip(names, names, strict=True))
    signature.bind(**dict.fromkeys([*names, *defaults]))
    assert {key: signature.parameters[key].default for key in defaults} == defaults


def test_a_moment_is_a_frozen_value():
    moment = Moment("a.mp4", 1.0, 2.5, 0.9, ("words",), "Hello.", "hello")
    assert dataclasses.astuple(moment)[:7] == ("a.mp4", 1, 2.5, 0.9, ("words",), "Hello.", "hello")
    assert len({moment, pickle.loads(pickle.dumps(moment))}) == 1
    assert dataclasses.replace(moment, end=3.0).end == 3
    with pytest.raises(AttributeError):
        moment.start = 0


@pytest.mark.parametrize("model", [None, "demaformer", "msdetr", "similarity"])
def test_every_shipped_model_gives_a_list_of_moments(old, model):
    moments = vidspan.find(RED, [old.red, str(old.blue)], model=model, min_score=0)
    assert isinstance(moments, list)
    assert 1 <= len(moments) <= 5
    assert moments == sorted(moments, key=lambda moment: -moment.score)
    assert moments[0].video == str(old.red)
    for moment in moments:
        assert isinstance(moment, Moment)
        assert 0 <= moment.start < moment.end <= 24
        assert 0 <= moment.score <= 1
        assert (moment.matched, moment.said, moment.query) == (("seen",), None, RED)


def test_what_is_found_can_be_pickled_and_shown_in_a_notebook(old):
    moments = vidspan.find(RED, old.red, model=old.msdetr, min_score=0, top=1)
    assert answer(moments[0]) == MSDETR_ANSWER
    assert pickle.loads(pickle.dumps(moments)) == moments
    assert "<img" in moments._repr_html_()
    assert "<img" in moments[0]._repr_html_()


def test_pages_and_limits(search, old):
    paths = [old.red, old.blue, old.green]
    every = search(RED, paths, min_score=0, top=3)
    assert (len(every), place(every[0])) == (3, ("red.mp4", 10, 16))
    assert search(RED, paths, min_score=0, top=1, offset=1) == every[1:2]
    assert search(RED, paths, min_score=(every[0].score + every[1].score) / 2) == every[:1]
    assert search(RED, paths, min_score=1) == []
    assert min(m.end - m.start for m in search(RED, paths, min_score=0, min_length=6.5)) >= 6.5
    assert every[0] not in search(RED, paths, min_score=0, max_length=5.5)
    assert every[0] in search(RED, paths, min_score=0, max_length=6.5)


def test_an_image_or_a_frame_is_a_query(search, old, green_image):
    paths = [old.red, old.green]
    assert place(search(None, paths, image=green_image)[0]) == ("green.mp4", 11, 18)
    assert place(search(None, paths, image=str(old.red), at=12.0)[0]) == ("red.mp4", 10, 16)


def test_speech_is_searched_alone_or_with_the_frames(search, old):
    said = search("trains running late", old.blue, match="said")[0]
    assert (place(said), said.said) == (("blue.mp4", 10, 13), "The trains are running late today.")
    assert "words" in said.matched
    both = search("trains running late", old.blue, match="both", min_score=0)
    assert {"seen", "words"} <= {way for moment in both for way in moment.matched}


@pytest.mark.parametrize("options", [{"top": 0}, {"match": "smelt"}, {"min_score": 2}, {"at": 1}])
def test_bad_input_raises(search, old, options):
    with pytest.raises(VidspanError):
        search(RED, old.red, **options)


def test_a_bad_file_warns_in_a_folder_and_raises_when_named(old):
    with pytest.warns(VidspanWarning, match="broken.mp4"):
        best = vidspan.find(query=GREEN, path=old.videos, model="similarity", min_score=0)[0]
    assert best.video == str(old.green)
    for name in ("broken.mp4", "absent.mp4"):
        with pytest.raises(VidspanError, match=name):
            vidspan.find(GREEN, old.videos / name)


def test_a_library_from_its_first_video_to_its_last(tmp_path, home, capsys):
    (folder := tmp_path / "shoot").mkdir()
    film = write_video(folder / "film.mp4", shots(("grey", 5), ("red", 4)))
    other = write_video(folder / "other.mp4", shots(("blue", 3)))
    subtitles(folder / "film.srt", (1, 3, "Good morning to you all."))
    (bad := folder / "bad.mp4").write_text("no video")
    library = Library(tmp_path / "store", model="similarity", progress=False)
    assert (library.home, Library().home, library.videos()) == (tmp_path / "store", home, [])
    with pytest.raises(VidspanError):
        library.search(RED)

    with pytest.warns(VidspanWarning, match="bad.mp4"):
        summary = library.index(folder)
    assert (counts(summary), list(summary.skipped)) == ((2, 0, 0, 0), [str(bad)])
    assert isinstance(summary.skipped[str(bad)], str)
    listed = [(v.path, v.status, v.duration, v.lines, v.size > 0) for v in library.videos()]
    assert listed == [
        (str(bad), "skipped", 0, 0, False),
        (str(film), "ready", 9, 1, True),
        (str(other), "ready", 3, 0, True),
    ]
    assert [video.problem is None for video in library.videos([bad, film])] == [False, True]
    assert place(library.search(RED, min_score=0)[0]) == ("film.mp4", 5, 9)
    assert places(library.search("good morning", match="said")) == [("film.mp4", 1, 3)]

    bad.unlink()
    moved = other.rename(folder / "moved.mp4")
    assert library.videos(other)[0].status == "deleted"
    assert counts(library.index([folder])) == (0, 1, 1, 1)
    moved.write_text("changed")
    assert library.videos(within=moved)[0].status == "changed"
    size = library.size()
    assert library.prune() is None
    assert 0 < library.size() < size

    shutil.rmtree(folder)
    assert [video.status for video in library.videos()] == ["offline"]
    assert (library.forget(folder), library.forget(folder), library.videos()) == (1, 0, [])
    assert tuple(capsys.readouterr()) == ("", "")


def test_a_cluster_that_is_not_there_is_refused(files, closed_port):
    with pytest.raises(VidspanError, match=closed_port):
        Library().index(files.red, ray=closed_port)


def test_export_writes_clips_and_gives_their_paths(old, tmp_path):
    moments, out = (
        vidspan.find(RED, old.red, model="similarity", min_score=0, top=1),
        tmp_path / "a",
    )
    (clip,) = vidspan.export(moments, out)
    assert (clip, colours(clip)) == (out / "01-red-0m10s.mp4", "rrrrrr")
    with pytest.raises(VidspanError):
        vidspan.export(moments, out)
    assert vidspan.export(moments=moments, out=str(out), overwrite=True, progress=False) == [clip]
    assert colours(*vidspan.export(moments[0], tmp_path / "b", pad=1)) == "-rrrrrr-"
    assert colours(*vidspan.export(moments, tmp_path / "c", copy=True)).startswith("--rrrrrr")


def test_export_takes_moments_made_by_the_caller(old, tmp_path):
    moments = (Moment(str(video), 10, 12, 0.5) for video in (old.red, old.green))
    (reel,) = vidspan.export(moments, tmp_path / "reel.mp4")
    assert (isinstance(reel, Path), colours(reel)) == (True, "rr-g")
