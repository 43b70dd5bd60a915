import base64
import csv
import io
import json
import pickle
import re
import sys

import numpy as np
import pytest
from PIL import Image

import vidspan
from support.videos import colour_of
from vidspan import Moment, VidspanError
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec
from vidspan.media.subtitles.reader import read_subtitles

pytestmark = pytest.mark.usefixtures("colour_encoder")
HOSTILE = "<b>a</b> & {\\an8}\n\n00:00:09.000 --> 00:00:10.000\nb"


@pytest.mark.parametrize("suffix", ["vtt", "srt"])
def test_subtitles_are_in_order_of_time_and_stay_text(tmp_path, suffix):
    moments = [
        Moment("a.mp4", 90_000.0004, 90_001.9996, 1, query=HOSTILE),
        Moment("a.mp4", 1, 2.5, 1, said="Grüße"),
    ]
    (file,) = vidspan.export(moments, tmp_path / f"a.{suffix}")
    lines = read_subtitles(file)
    assert [line[:2] for line in lines] == [(1, 2.5), (90_000, 90_002)]
    assert (
        lines[0].text,
        file.read_text("utf-8").count("-->"),
        "<" in file.read_text("utf-8"),
    ) == ("Grüße", 2, False)
    with pytest.raises(VidspanError, match="of one video"):
        vidspan.export([*moments, Moment("b.mp4", 1, 2, 1)], tmp_path / f"b.{suffix}")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\n=1", "\uff1d1"])
def test_a_table_has_no_formulas(tmp_path, text):
    (file,) = vidspan.export(
        Moment(f"{text}.mp4", 1, 2, 0.5, said=text, query=text), tmp_path / "a.csv"
    )
    (row,) = csv.DictReader(io.StringIO(file.read_text("utf-8-sig")))
    assert all(row[key].lstrip()[0] in "'.\\" for key in ("video", "query", "said"))


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_what_find_exports_can_be_cut_later(run, film, tmp_path, suffix):
    found = run("find", "red", film, "--json", "--export", saved := tmp_path / f"a.{suffix}")
    assert suffix == "csv" or json.loads(saved.read_text()) == found.json
    assert run("export", saved, "--out", tmp_path / "a.mp4").status == 0
    colours = [colour_of(frame.image(ImageSpec(8, 8))) for frame in FrameReader(tmp_path / "a.mp4")]
    assert colours == ["red"] * 63


def test_find_can_be_piped(run, film, tmp_path, monkeypatch):
    found = run("find", "red", film, "--json").out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(found.encode())))
    assert run("export", "-", "--out", tmp_path / "a.srt", "--pad", 1).status == 0
    assert read_subtitles(tmp_path / "a.srt") == [(9, 17.3, "red")]


def test_an_export_is_checked_before_the_search_and_no_match_writes_nothing(
    run, film, colour_encoder, tmp_path
):
    assert "this exists" in run("find", "red", film, "--export", film).error
    assert "need --export" in run("find", "red", film, "--pad", 1).error
    assert colour_encoder.encoded == 0
    assert run("find", "yellow", film, "--export", tmp_path / "a.csv").status == 1
    assert not (tmp_path / "a.csv").exists()


def test_highlights_become_a_reel(run, film, tmp_path):
    parts = run("highlights", film, "--length", 8, "--json", "--export", tmp_path / "a.mp4").json[
        "moments"
    ]
    frames = len(list(FrameReader(tmp_path / "a.mp4")))
    assert frames == pytest.approx(
        10 * sum(part["end"] - part["start"] for part in parts), abs=2 * len(parts)
    )


@pytest.mark.parametrize("keeps_its_search", [True, False])
def test_a_figure_has_the_curve_over_the_film_strip(film, tmp_path, keeps_its_search):
    moments = vidspan.find("red $x^$", film)
    (file,) = vidspan.export(moments if keeps_its_search else moments[:], tmp_path / "a.png")
    pixels = np.array(Image.open(file).convert("RGB")).astype(int)
    columns = [round(40 + 1520 * time / 31) for time in (5, 13, 20, 29)]
    assert [colour_of(pixels[250, x]) for x in columns] == ["grey", "red", "green", "blue"]
    is_curve = pixels[60:190, columns, 2] > pixels[60:190, columns, 0] + 60
    assert is_curve.any(axis=0).tolist() == [False, True, False, False]


def test_a_notebook_shows_each_moments_frames(film):
    video = film.rename(film.with_name("<img onerror=x>.mp4"))
    moments = vidspan.find("red", video)
    assert moments._repr_html_() == moments[0]._repr_html_()
    (data,) = re.findall(r"<img[^>]*base64,([^\"]*)", page := moments._repr_html_())
    assert colour_of(np.array(Image.open(io.BytesIO(base64.b64decode(data))))) == "red"
    assert (page.count("<img"), "0:10.00 to 0:16.30" in page) == (1, True)
    assert pickle.loads(pickle.dumps(moments)) == moments


def test_a_terminal_shows_a_timeline(run, film, monkeypatch):
    assert run("find", "red", film).out.count("\n") == 2
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("find", "red", film).out.split()[-2:] == [f"{'▁' * 13}[{'█' * 8}]{'▁' * 19}", "0:31"]
