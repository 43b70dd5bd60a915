import json

import numpy as np
import pytest

from support.colour_encoder import embed_image
from support.processes import FRAMEWORKS, run_alone
from support.videos import shots

pytestmark = pytest.mark.usefixtures("colour_encoder")

LABELS = "video;query;start;end\nfilm;something red;0:10;0:16,3\nfilm;blue sky;25;31\n"
RECORD = {"qid": 7, "vid": "film", "query": "red", "duration": 31, "relevant_windows": [[10, 16]]}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "predictions.jsonl"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_from_a_spreadsheet_to_scores(run, film, write, out):
    labels = write(LABELS, "labels.csv")
    assert run("predict", labels, "--videos", film.parent, "--out", out).status == 0
    red, blue = lines(out)
    assert (red["qid"], red["vid"], red["query"]) == (0, "film", "something red")
    assert [p["pred_relevant_windows"][0][:2] for p in (red, blue)] == [[10, 16.3], [25, 31]]
    assert len(red["pred_saliency_scores"]) == 15
    assert np.argmax(red["pred_saliency_scores"]) in (5, 6, 7)

    report = run("evaluate", out, labels, "--json").json
    assert (report["protocol"], report["brief"]["mIoU"]) == ("recall", 100)
    rows = [line.split()[:2] for line in run("evaluate", out, labels).out.splitlines()]
    assert ["mIoU", "100.00"] in rows
    assert ["right_first", "100.00"] in rows


def test_windows_are_listed_however_low_they_score(run, film, write, out):
    labels = write([{"qid": "a", "vid": "film", "query": "yellow"}])
    run("predict", labels, "--videos", film.parent, "--out", out)
    assert 0 <= lines(out)[0]["pred_relevant_windows"][0][2] < 0.1


@pytest.mark.parametrize("query", ["grey", "red", "yellow"])
def test_predict_gives_what_find_gives(run, shoot, write, out, library, query):
    run(
        "predict",
        write([{"qid": 0, "vid": "red", "query": query}]),
        "--videos",
        shoot,
        "--out",
        out,
    )
    assert library.videos() == []
    (predicted,) = lines(out)

    def found(*options):
        moments = run("find", query, shoot / "red.mp4", "--json", *options).json["moments"]
        return [[moment["start"], moment["end"], moment["score"]] for moment in moments]

    assert predicted["pred_matches"] == found("--top", 20)
    assert predicted["pred_relevant_windows"] == found("--top", 10, "--min-score", 0)
    assert len(predicted["pred_matches"]) == {"grey": 2, "red": 1, "yellow": 0}[query]


def save_features(folder):
    frames = shots(("grey", 10), ("red", 6), ("green", 15), rate=1)
    np.savez(folder / "film.npz", features=[embed_image(image) for _, image in frames])


def test_from_feature_files(run, write, tmp_path, out):
    save_features(tmp_path)
    run("predict", write([RECORD]), "--features", tmp_path, "--out", out)
    assert lines(out)[0]["pred_relevant_windows"][0][:2] == [10, 16]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.ones((31, 512)), "its features have dim 512"),
        (np.full((31, 32), np.nan), "finite floats"),
        (np.array([{}]), "cannot be read"),
    ],
)
def test_unusable_feature_files(run, write, tmp_path, out, rows, cause):
    np.save(tmp_path / "film.npy", rows)
    assert cause in run("predict", write([RECORD]), "--features", tmp_path, "--out", out).error


def test_earlier_predictions_are_replaced_but_labels_are_not(run, film, write, out):
    labels = write(LABELS)
    for _ in range(2):
        assert run("predict", labels, "--videos", film.parent, "--out", out).status == 0
    assert "exists" in run("predict", labels, "--videos", film.parent, "--out", labels).error
    assert labels.read_text() == LABELS


def test_mistakes_are_found_before_any_work(run, film, write, out, colour_encoder):
    def error(labels, *more):
        return run("predict", write(labels), "--videos", film.parent, "--out", out, *more).error

    write("words", "bad.mp4")
    assert "'gone'" in error([RECORD, RECORD | {"qid": 8, "vid": "gone"}])
    assert "not a video" in error([RECORD, RECORD | {"qid": 8, "vid": "bad"}])
    assert "line 2" in error(json.dumps(RECORD) + '\n{"qid": 8,')
    assert "not both" in error([RECORD], "--features", film.parent)
    assert (colour_encoder.encoded, out.exists()) == (0, False)


def test_swapped_files_are_recognised(run, write):
    predictions = write([{"qid": 7, "pred_relevant_windows": [[10, 16, 1]]}], "predictions.jsonl")
    assert "this is a prediction" in run("evaluate", write([RECORD]), predictions).error


def test_help_and_evaluate_load_no_framework(write):
    predictions = write([{"qid": 7, "pred_relevant_windows": [[10, 16, 1]]}], "predictions.jsonl")
    for arguments in (["--help"], ["find", "--help"], ["evaluate", predictions, write([RECORD])]):
        assert not run_alone(*arguments).modules & {*FRAMEWORKS, "openvino", "av"}
