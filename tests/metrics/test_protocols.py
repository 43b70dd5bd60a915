"""Each expected figure is worked out by hand from the protocol's definition."""

import json

import numpy as np
import pytest

from vidspan.metrics.bootstrap import intervals

WINDOWS, SALIENCY = "pred_relevant_windows", "pred_saliency_scores"


@pytest.fixture
def evaluate(write, run):
    """Takes a (label, prediction) pair of fields for each query, each on a video of its own."""

    def score(pairs, *options):
        common = [{"qid": n, "vid": f"v{n}", "query": "q"} for n in range(len(pairs))]
        labels, predictions = (
            write([base | pair[side] for base, pair in zip(common, pairs, strict=True)], name)
            for side, name in enumerate(["labels.jsonl", "predictions.jsonl"])
        )
        return run("evaluate", predictions, labels, "--json", *options)

    return score


def moments(truths, windows, **label):
    return {"duration": 100, "relevant_windows": truths} | label, {WINDOWS: windows}


def test_a_video_is_the_same_however_its_accents_are_stored(evaluate):
    label, prediction = moments([[0, 10]], [[0, 10, 1]], vid="caf\u00e9")
    assert evaluate([(label, prediction | {"vid": "cafe\u0301"})]).json["brief"]["mIoU"] == 100


def test_recall_counts_the_listed_order_and_the_best_true_window(evaluate):
    report = evaluate(
        [
            moments([[0, 10]], [[0, 5, 0.1], [0, 10, 0.9]]),
            moments([[0, 10], [50, 60]], [[50, 58, 1]]),
        ]
    ).json
    assert report["protocol"] == "recall"
    assert report["brief"] == {
        "R1@0.3": 100,
        "R1@0.5": 100,
        "R1@0.7": 50,
        "R5@0.3": 100,
        "R5@0.5": 100,
        "R5@0.7": 100,
        "mIoU": 65,
    }


def test_strict_does_not_count_the_threshold_itself(evaluate):
    assert evaluate([moments([[0, 10]], [[0, 5, 1]])], "--strict").json["brief"]["R1@0.5"] == 0


@pytest.mark.parametrize(
    ("options", "recall"), [([], 0), (["--nms", 0.5], 100), (["--soft-nms"], 100)]
)
def test_suppression_lets_a_sixth_window_into_the_top_five(evaluate, options, recall):
    windows = [*([50, 60 + n / 10, 0.9] for n in range(5)), [0, 10, 0.5]]
    assert evaluate([moments([[0, 10]], windows)], *options).json["brief"]["R5@0.5"] == recall


@pytest.mark.parametrize(("options", "overlap"), [([], 100), (["--no-clip"], 50)])
def test_true_ends_are_clipped_unless_asked(evaluate, options, overlap):
    assert (
        evaluate([moments([[90, 110]], [[90, 100, 1]])], *options).json["brief"]["mIoU"] == overlap
    )


def test_an_empty_list_is_a_miss_and_an_absent_query_is_not_scored(evaluate):
    hit = moments([[0, 10]], [[0, 10, 1]])
    outcome = evaluate([hit, moments([[0, 10]], []), moments([], [[0, 10, 1]])])
    assert (outcome.json["brief"]["mIoU"], outcome.json["queries"]) == (50, 2)
    assert "count as misses" in outcome.err
    assert "not scored" in outcome.err


def test_the_blind_guess_is_the_best_fixed_part_of_every_video(evaluate):
    early = [moments([[0, seconds / 4]], [[1, 2, 1]], duration=seconds) for seconds in (40, 80, 99)]
    report = evaluate([*early, moments([[90, 100]], [[1, 2, 1]])]).json
    assert (report["blind"]["R1@0.7"], report["brief"]["R1@0.7"]) == (75, 0)


def test_qvhighlights_lets_each_true_window_be_claimed_once(evaluate):
    listed = [[40, 60, 0.7], [0, 8, 0.9], [0, 8, 0.8]]  # by score: hit, repeat, hit
    report = evaluate([moments([[0, 8], [40, 60]], listed)], "--protocol", "qvhighlights").json
    assert report["brief"]["MR-full-mAP"] == pytest.approx(100 * (1 + 2 / 3) / 2, abs=0.01)
    assert report["brief"]["MR-middle-mAP"] == pytest.approx(100 / 3, abs=0.01)
    assert report["brief"]["MR-long-mAP"] is None
    # R1 takes the first listed, not the best scored.
    assert (report["middle"]["MR-R1"]["0.5"], report["short"]["MR-R1"]["0.5"]) == (100, 0)


@pytest.mark.parametrize(
    ("saliency", "precision", "hit"),
    [
        ([0.9, 0.1, 0.5, 0.3], (1 + 1 / 2) / 2, 100),
        ([0.5, 0.5, 0.5, 0.5], 1 / 2, 100),  # ties form one threshold
        ([0.1, 0.2], 1, 100),  # filled with zeros
        ([0.2, 0.1, 0, 0, 0.9], 1, 0),  # the top clip lies past the end
    ],
)
def test_qvhighlights_highlights(evaluate, saliency, precision, hit):
    ratings = {"relevant_clip_ids": [0, 1], "saliency_scores": [[4, 3, 3]] * 2}
    label = {"duration": 9, "relevant_windows": [[0, 4]]} | ratings
    scores = evaluate([(label, {SALIENCY: saliency})]).json["brief"]
    assert scores["HL-min-Good-mAP"] == 100 * precision
    assert scores["HL-min-VeryGood-mAP"] == pytest.approx(100 * precision / 3, abs=0.01)
    assert scores["HL-min-VeryGood-Hit1"] == hit


def test_tvsum_keeps_five_clips_and_each_raters_own_median(evaluate):
    # The first rater's positives rank 2nd, 3rd and 6th. The second has none above the median.
    label = {"label": [[1, 3], [5, 3], [3, 3], [2, 3], [1, 3], [4, 3]], "domain": "BK"}
    report = evaluate([(label, {SALIENCY: [6, 5, 4, 3, 2, 1]})]).json
    first = ((0 + 1 / 2) / 2 + (1 / 2 + 2 / 3) / 2) / 2
    assert report["protocol"] == "tvsum"
    assert report["brief"]["top5-mAP"] == pytest.approx(100 * first / 2, abs=0.01)


def test_youtube_weighs_categories_equally(evaluate):
    def video(category, saliency):
        return {"label": [[1], [0]], "domain": category}, {SALIENCY: saliency}

    report = evaluate([video("dog", [1, 0]), video("dog", [1, 0]), video("skiing", [0, 1])]).json
    assert report["brief"] == {"mAP": 62.5, "mAP-dog": 100, "mAP-skiing": 25}
    assert report["blind"]["mAP"] == pytest.approx(62.5, abs=2)


def test_the_interval_is_that_of_a_mean_over_videos():
    hits = np.arange(400) % 2.0
    ((low, high),) = intervals(hits[:, None], np.ones(400), [str(n) for n in range(400)])
    assert [low, high] == pytest.approx([0.5 - 0.049, 0.5 + 0.049], abs=0.008)
    # Asking the same thing ten times of each video adds nothing.
    names = [str(n // 10) for n in range(4000)]
    assert intervals(hits.repeat(10)[:, None], np.ones(4000), names) == [(low, high)]


@pytest.mark.parametrize(
    ("prediction", "cause"),
    [
        ({"qid": 5, WINDOWS: []}, None),
        ({"qid": 5, "query": "other", WINDOWS: []}, "no prediction for qid '0'"),
        ({"vid": "other", WINDOWS: []}, "another video for qid '0'"),
        ({WINDOWS: [[0, 1]]}, "[start, end, score]"),
        ({WINDOWS: [[3, 1, 1]]}, "ends before it starts"),
        ({SALIENCY: [1]}, f"there are no {WINDOWS}"),
    ],
)
def test_predictions_must_answer_the_same_queries(evaluate, prediction, cause):
    outcome = evaluate([({"relevant_windows": [[0, 1]]}, prediction)])
    if cause:
        assert cause in outcome.error
    else:  # numbered differently, but the same video and sentence
        assert outcome.status == 0


def test_every_official_figure_exactly(run, benchmark_data):
    folder = benchmark_data / "annotations" / "qvhighlights"
    files = folder / "sample_val_preds.jsonl", folder / "highlight_val_release.jsonl"
    report = run("evaluate", *files, "--json").json
    official = json.loads((folder / "sample_val_preds_metrics_raw.json").read_text())
    assert {section: report[section] for section in official} == official


def test_chance_on_tvsum_is_the_known_figure(run, write, benchmark_data):
    labels = benchmark_data / "annotations" / "tvsum" / "tvsum_val_release.jsonl"
    records = [json.loads(line) for line in labels.read_text().splitlines()]
    oracle = [{"qid": r["qid"], SALIENCY: np.mean(r["label"], axis=1).tolist()} for r in records]
    report = run("evaluate", write(oracle), labels, "--json").json
    assert report["blind"]["top5-mAP"] == pytest.approx(42.8, abs=1)
    assert report["brief"]["top5-mAP"] == pytest.approx(84.0, abs=1)
