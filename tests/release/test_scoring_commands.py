"""Scripts that run `predict` and `evaluate`."""

import pytest

from release.answers import GREEN, MSDETR_ANSWER, RED, has
from release.samples import records, write_records
from release.surface import covers


@pytest.fixture
def evaluate(cli, tmp_path):
    def scored(truth, prediction, *flags):
        asked = [{"qid": n, "vid": f"v{n}", "query": "a dog", "duration": 20} for n in range(2)]
        labels = write_records(tmp_path / "labels.jsonl", [query | truth for query in asked])
        answers = write_records(tmp_path / "answers.jsonl", [query | prediction for query in asked])
        if not flags:
            assert cli("evaluate", answers, labels).status == 0  # as a table
        return cli("evaluate", answers, labels, "--json", *flags).json

    return scored


def windows(truth, *predicted):
    return {"relevant_windows": [truth]}, {"pred_relevant_windows": list(predicted)}


@pytest.mark.real_encoder
@covers("predict", "--out --videos --features --model")
def test_predict_from_videos_or_from_extracted_features(cli, old, tmp_path):
    (asked := tmp_path / "asked.csv").write_text(f"video,query\nred,{RED}\ngreen.mp4,{GREEN}\n")
    command = ["predict", asked, "--model", old.msdetr, "--out", out := tmp_path / "out.jsonl"]
    for source in (["--videos", old.videos], ["--features", old.root / "extracted"]):
        assert cli(*command, *source).status == 0
        red, green = records(out)
        has(red, qid=0, query=RED, vid="red")
        assert red["pred_relevant_windows"][0][:2] == MSDETR_ANSWER
        assert (green["qid"], len(green["pred_saliency_scores"])) == (1, 9)
        out.unlink()
    assert cli(*command).status == 2


@covers("evaluate", "--json --strict")
def test_evaluate_reports_recall(evaluate):
    half = windows([0, 10], [0, 5, 0.9])
    report = evaluate(*half)
    has(report, protocol="recall", queries=2, videos=2)
    scores = {f"R{n}@{t}": 100 * (t <= 0.5) for n in (1, 5) for t in (0.3, 0.5, 0.7)}
    has(report["brief"], **scores, mIoU=50)
    assert (report["interval"]["mIoU"], report["blind"]["R1@0.5"]) == ([50, 50], 100)
    assert evaluate(*half, "--strict")["brief"]["R1@0.5"] == 0


@covers("evaluate", "--nms --soft-nms")
def test_evaluate_suppresses_overlaps(evaluate):
    crowded = windows([10, 20], *([0, 5 + n / 10, 0.9] for n in range(5)), [10, 20, 0.8])
    choices = [[], ["--nms", 0.5], ["--soft-nms"]]
    assert [evaluate(*crowded, *flags)["brief"]["R5@0.7"] for flags in choices] == [0, 100, 100]


@covers("evaluate", "--no-clip")
def test_evaluate_clips_ends_unless_told(evaluate):
    late = windows([10, 30], [10, 20, 0.9])
    assert [evaluate(*late, *flags)["brief"]["mIoU"] for flags in ([], ["--no-clip"])] == [100, 50]


@covers("evaluate", "--protocol")
def test_evaluate_knows_every_protocol(evaluate):
    truth, prediction = windows([0, 4], [0, 4, 0.9])
    saliency = {"pred_saliency_scores": list(range(10, 0, -1))}
    truth |= {"relevant_clip_ids": [0, 1], "saliency_scores": [[4, 4, 4]] * 2}
    report = evaluate(truth, prediction | saliency, "--protocol", "qvhighlights")
    has(report["brief"], **{"MR-full-mAP": 100, "MR-full-R1@0.7": 100, "HL-min-VeryGood-Hit1": 100})
    assert evaluate(truth, prediction, "--protocol", "recall")["brief"]["mIoU"] == 100
    for protocol, raters in (("tvsum", 2), ("youtube", 1)):
        rated = {"label": [[1] * raters] * 5 + [[0] * raters] * 5, "domain": "dog"}
        report = evaluate(rated, saliency, "--protocol", protocol)
        assert (report["protocol"], set(report["brief"].values())) == (protocol, {100})
