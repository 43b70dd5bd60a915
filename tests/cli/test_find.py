import os
import subprocess
import sys

import pytest

import vidspan
from support.videos import restless, shots, write_audio, write_video

pytestmark = pytest.mark.usefixtures("colour_encoder")


def test_json(run, film):
    found = run("find", "something red", film, "--json")
    assert (found.status, found.err) == (0, "")
    score, peak = (found.json["moments"][0][key] for key in ("score", "peak"))
    assert 10 <= peak < 16.3
    span = {"video": str(film), "start": 10.0, "end": 16.3}
    assert found.json == {
        "query": "something red",
        "moments": [span | {"score": score, "peak": peak, "verified": False}],
        "notes": [],
    }
    assert 0.5 < score <= 1


def test_table(run, film):
    heading, row = (line.split() for line in run("find", "blue", film).out.splitlines())
    assert heading == ["start", "end", "score", "video"]
    assert row[:2] == ["0:25.00", "0:31.00"]


def test_python(film):
    (moment,) = vidspan.find("something red", film)
    assert (moment.video, moment.start, moment.end) == (str(film), 10.0, 16.3)
    assert vidspan.find("something yellow", film) == []


@pytest.mark.parametrize("quality", ["fast", "balanced", "fine", "best"])
def test_every_quality_finds_the_moment(run, film, quality):
    best = run("find", "red", film, "--quality", quality, "--json").json["moments"][0]
    assert (best["start"], best["end"]) == (10, 16.3)


def test_stored_features_of_any_quality_serve_unless_one_is_asked_for(film, colour_encoder):
    work = []
    for quality in ("fast", None, "best", None, "fast", "balanced"):
        colour_encoder.encoded = 0
        vidspan.find("red", film, quality=quality)
        work.append(colour_encoder.encoded)
    assert work == [4, 0, 31, 0, 0, 4]


def test_an_unknown_quality(run, film):
    assert run("find", "red", film, "--quality", "superb").status == 2
    with pytest.raises(vidspan.VidspanError, match="fast, balanced, fine, best"):
        vidspan.find("red", film, quality="superb")


def test_ctrl_c_is_not_taken_for_no_match(run, film, colour_encoder):
    def interrupt(sentences):
        raise KeyboardInterrupt

    colour_encoder.encode_queries = interrupt
    assert run("find", "red", film).status == 130


def test_no_match_exits_with_1(run, film):
    table, as_json = run("find", "yellow", film), run("find", "yellow", film, "--json")
    assert (table.status, table.out, as_json.status) == (1, "", 1)
    assert "No match" in table.err
    assert as_json.json == {"query": "yellow", "moments": [], "notes": []}


def test_top_and_min_score(run, film):
    moments = run("find", "red", film, "--min-score", 0, "--top", 2, "--json").json["moments"]
    assert len(moments) == 2
    assert moments[0]["score"] > moments[1]["score"]


def test_a_folder_is_searched_past_a_bad_file(run, film, write):
    other = write_video(film.with_name("other.webm"), shots(("red", 3), ("grey", 9)), codec="vp9")
    write("not a video", "bad.mp4")
    found = run("find", "red", film.parent, film, "--json")
    spans = sorted((m["video"], m["start"], m["end"]) for m in found.json["moments"])
    assert spans == [(str(film), 10, 16.3), (str(other), 0, 3)]
    assert found.err.startswith("warning: Skipped")
    assert "bad.mp4" in found.err


def test_a_truncated_video_gives_results_and_a_warning(run, tmp_path):
    video = write_video(tmp_path / "cut.mkv", restless(20))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    found = run("find", "red", video, "--min-score", 0, "--json")
    assert found.status == 0
    assert max(moment["end"] for moment in found.json["moments"]) < 15
    assert found.err.startswith("warning: ")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_name_cannot_command_the_terminal(run, film):
    video = film.rename(film.with_name("[bold]\x1b[2J\n.mp4"))
    assert run("find", "red", video).out.endswith("[bold]\\x1b[2J\\n.mp4\n")
    assert run("find", "red", video, "--json").json["moments"][0]["video"] == str(video)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("words"), "not a video"),
        (lambda path: write_audio(path, "aac"), "audio but no video"),
        (lambda path: path.mkdir(), "no videos in this folder"),
    ],
)
def test_a_bad_video_is_named_before_any_work(run, film, colour_encoder, make, cause):
    make(bad := film.with_name("bad.mp4"))
    message = run("find", "red", film, bad).error
    assert str(bad) in message
    assert cause in message
    assert colour_encoder.encoded == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([""], "query is empty"),
        ([" \t\u200b"], "query is empty"),
        (["red", "--top", 0], "1 or more"),
        (["red", "--min-score", 2], "from 0 to 1"),
        (["red", "--min-score", "nan"], "from 0 to 1"),
        (["red", "--model", "best"], "no model 'best'"),
    ],
)
def test_a_bad_request(run, film, arguments, cause):
    assert cause in run("find", *arguments, film).error


def test_a_bug_is_not_taken_for_no_match(run, film, colour_encoder):
    colour_encoder.encode_queries = None
    assert run("find", "red", film).status == 2


def test_the_package_offers_little_and_imports_less():
    assert vidspan.__all__ == [
        "Library",
        "Moment",
        "Moments",
        "VidspanError",
        "VidspanWarning",
        "export",
        "find",
        "watch",
    ]
    program = "import sys, vidspan; print({'av', 'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
