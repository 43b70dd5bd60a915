"""Scripts that run `find`, `highlights` and `export`."""

import csv
import json

import opentimelineio
import pysubs2
import pytest
from PIL import Image

from release.answers import GREEN, MSDETR_ANSWER, RED, answer, colours, has, place, places
from release.processes import run_alone
from release.surface import FLAGS, covers

pytestmark = pytest.mark.real_encoder

PLAIN = ["--model", "similarity", "--min-score", 0]


@covers("", "--help --version")
def test_help_and_version(cli):
    shown, version = cli("--help"), cli("--version")
    assert (shown.status, version.status, version.out.split()[0]) == (0, 0, "vidspan")
    for command in filter(None, FLAGS):
        assert command in shown.out
        assert cli(command, "--help").status == 0
        assert cli(command, "--no-such-flag").status == 2


@covers("find", "--json --model --min-score")
def test_find_exits_as_grep_does(cli, old):
    found = cli("find", RED, old.red, "--json", "--model", old.msdetr, "--min-score", 0)
    assert (found.status, found.json["query"]) == (0, RED)
    best = found.json["moments"][0]
    assert (best["video"], answer(best)) == (str(old.red), MSDETR_ANSWER)
    none = cli("find", RED, old.red, "--json", "--min-score", 1)
    assert (none.status, none.json["moments"]) == (1, [])
    table = cli("find", *PLAIN, "--", f"-{RED}", old.red)
    assert (table.status, "red.mp4" in table.out) == (0, True)
    assert "absent.mp4" in cli("find", RED, old.videos / "absent.mp4").error
    assert cli("find").status == 2


@covers("find", "--top --offset --min-length --max-length")
def test_find_pages_through_the_library(cli, old):
    def found(*flags):
        return cli("find", RED, "--json", *PLAIN, *flags).json["moments"]

    every = found()
    assert (len(every) > 3, place(every[0])) == (True, ("red.mp4", 10, 16))
    assert found("--top", 2, "--offset", 1) == every[1:3]
    assert min(m["end"] - m["start"] for m in found("--min-length", "0:06.5")) >= 6.5
    assert [every[0] in found("--max-length", most) for most in (5.5, 6.5)] == [False, True]


@covers("find", "--image --at")
def test_find_by_an_image(cli, old, green_image):
    by_image = cli("find", "--image", green_image, old.red, old.green, "--json").json
    assert (by_image["query"], place(by_image["moments"][0])) == (None, ("green.mp4", 11, 18))
    by_frame = cli("find", "--image", old.red, "--at", "0:12", "--json").json
    assert place(by_frame["moments"][0]) == ("red.mp4", 10, 16)


@covers("find", "--match")
def test_find_in_speech(cli, old):
    def ways(match):
        found = cli("find", "weniger Geld", old.blue, "--json", *PLAIN, "--match", match).json
        return {(way, m["said"]) for m in found["moments"] for way in m["matched"]}

    assert ("words", "Wir haben dieses Jahr weniger Geld.") in ways("said")
    assert "seen" not in dict(ways("said"))
    assert {"seen", "words"} <= set(dict(ways("both")))
    assert cli("find", RED, old.red, *PLAIN, "--match", "seen").status == 0


def exports_red(cli, command, flag, folder):
    """Of a command that gives one moment: the red of red.mp4, two seconds after a key frame."""
    table, clips, copies = folder / "found.json", folder / "clips", folder / "copies"
    assert cli(*command, flag, clips, flag, table, "--pad", 1).status == 0
    assert colours(clips / "01-red-0m09s.mp4") == "-rrrrrr-"
    assert places(json.loads(table.read_text())["moments"]) == [("red.mp4", 9, 17)]
    assert cli(*command, flag, table).status == 2
    assert cli(*command, flag, table, "--overwrite").status == 0
    assert places(json.loads(table.read_text())["moments"]) == [("red.mp4", 10, 16)]
    assert cli(*command, flag, copies, "--copy").status == 0
    assert colours(*copies.iterdir()).startswith("--rrrrrr")


@covers("find", "--export --pad --copy --overwrite")
def test_find_exports(cli, old, tmp_path):
    exports_red(cli, ["find", RED, old.red, *PLAIN, "--top", 1], "--export", tmp_path)


@covers("highlights", "--export --pad --copy --overwrite")
def test_highlights_exports(cli, old, tmp_path):
    command = ["highlights", old.red, RED, "--model", "similarity", "--min-score", 0.2]
    exports_red(cli, command, "--export", tmp_path)


@covers("export", "--span --out --pad --copy --overwrite")
def test_export_cuts_a_span(cli, old, tmp_path):
    exports_red(cli, ["export", old.red, "--span", 10, "0:16"], "--out", tmp_path)


@covers("highlights", "--json --length --model --min-score")
def test_highlights(cli, old):
    summary = cli("highlights", old.red, "--json", "--length", 8).json
    assert (summary["query"], {m["score"] for m in summary["moments"]}) == (None, {None})
    assert places(summary["moments"]) == sorted(places(summary["moments"]))
    assert 0 < sum(m["end"] - m["start"] for m in summary["moments"]) <= 8.001

    asked = ["highlights", old.red, RED, "--json", "--model", old.msdetr, "--min-score"]
    best = max(cli(*asked, 0).json["moments"], key=lambda moment: moment["score"])
    assert (best["video"], answer(best)) == (str(old.red), MSDETR_ANSWER)
    assert (
        sum(m["end"] - m["start"] for m in cli(*asked, 0, "--length", 4).json["moments"]) <= 4.001
    )
    assert cli(*asked, 1).status == 1


@covers("export", "--model")
def test_export_writes_every_format_from_what_find_printed(cli, old, tmp_path):
    found = tmp_path / "found.json"
    found.write_text(cli("find", RED, old.red, "--json", *PLAIN, "--top", 1).out)
    suffixes = ["mp4", "xml", "edl", "otio", "vtt", "srt", "csv", "json", "png"]
    out = {suffix: tmp_path / f"out.{suffix}" for suffix in suffixes}
    flags = [word for file in out.values() for word in ("--out", file)]
    assert cli("export", found, *flags, "--model", "similarity").status == 0

    assert colours(out["mp4"]) == "rrrrrr"
    for suffix in ("xml", "otio"):
        timeline = opentimelineio.adapters.read_from_file(str(out[suffix]))
        (span,) = (clip.source_range for clip in timeline.video_tracks()[0].find_clips())
        assert (span.start_time.to_seconds(), span.duration.to_seconds()) == (10, 6)
    assert "00:00:10:00 00:00:16:00 01:00:00:00 01:00:06:00" in out["edl"].read_text()
    for suffix in ("vtt", "srt"):
        assert [(c.start, c.end, c.text) for c in pysubs2.load(out[suffix])] == [(10e3, 16e3, RED)]
    (row,) = csv.DictReader(out["csv"].read_text("utf-8-sig").splitlines())
    assert list(row)[:6] == ["video", "query", "start", "end", "score", "said"]
    assert (row["video"], row["query"], float(row["end"])) == (str(old.red), RED, 16)
    (printed,) = json.loads(found.read_text())["moments"]
    has(*json.loads(out["json"].read_text())["moments"], **printed)
    with Image.open(out["png"]) as image:
        assert image.format == "PNG"
    assert cli("export", found, "--out", tmp_path / "other.png", "--model", old.msdetr).status == 0
    assert (tmp_path / "other.png").read_bytes() != out["png"].read_bytes()


def test_export_reads_standard_input(old, tmp_path):
    moments = [{"video": str(old.green), "start": 10, "end": 13, "score": 0.5}]
    piped, reel = json.dumps({"query": GREEN, "moments": moments}), tmp_path / "reel.mp4"
    assert run_alone("export", "-", "--out", reel, stdin=piped).returncode == 0
    assert colours(reel) == "-gg"
