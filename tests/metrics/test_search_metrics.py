"""Expected figures are worked out by hand, or come from scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from vidspan import VidspanError
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import Prediction, format_predictions, read_predictions
from vidspan.metrics.search_report import compare_searches, score_search
from vidspan.metrics.statistics import Auroc

WINDOWS, MATCHES = "pred_relevant_windows", "pred_matches"
RIGHT, WRONG = [0, 10, 0.9], [50, 60, 0.9]

# Each query's label, and its windows. Those that score 0.5 or more are listed.
QUERIES = [
    # The first is right at an IoU of just 0.3, the second repeats it, and the third is right.
    (
        {"relevant_windows": [[0, 10], [20, 30]], "kind": "action"},
        [[0, 3, 0.95], [0, 10, 0.7], [20, 30, 0.6]],
    ),
    ({"relevant_windows": [[0, 10]], "kind": "action"}, [[0, 10, 0.25]]),
    # The first lies past the video's end.
    ({"relevant_windows": [[90, 100]], "kind": "thing"}, [[190, 200, 0.8], [90, 100, 0.55]]),
    ({"relevant_windows": [], "kind": "thing", "near_miss": True}, [[0, 10, 0.85]]),
    ({"relevant_windows": [], "near_miss": True}, [[0, 10, 0.25]]),
    ({"relevant_windows": []}, []),
]
LABELS = [
    {"qid": n, "vid": f"v{n}", "query": "q", "duration": 100} | label
    for n, (label, _) in enumerate(QUERIES)
]
UNLISTED = [{"qid": n, WINDOWS: windows} for n, (_, windows) in enumerate(QUERIES)]
LISTED = [line | {MATCHES: [w for w in line[WINDOWS] if w[2] >= 0.5]} for line in UNLISTED]


@pytest.fixture
def evaluate(run, write):
    def scored(predictions, *options, labels=LABELS):
        return run("evaluate", write(predictions, "new.jsonl"), write(labels), *options)

    return scored


def scores(estimates):
    return {name: estimate["score"] for name, estimate in estimates.items()}


def example(video, truths=((0, 10),), **labels):
    windows = np.array(truths, dtype=float).reshape(-1, 2)
    return Example(qid=0, query="q", video=video, windows=windows, **labels)


def prediction(*windows):
    listed = np.array(windows, dtype=float).reshape(-1, 3)
    return Prediction(qid=0, windows=listed, saliency=None, matches=listed)


def test_every_metric_by_hand(evaluate):
    overall = evaluate(LISTED, "--json").json["search"]["overall"]
    expected = {
        "right_first": (2 / 3, 3),
        "event_f1": (2 * 3 / (6 + 4), 6),
        "present_answered": (2 / 3, 3),
        "absent_refused": (2 / 3, 3),
        "near_misses_refused": (1 / 2, 2),
        "auroc": ((3 + 1.5 + 2) / 9, 6),
        # The bins hold 0.95 (right), 0.8 and 0.85 (both wrong), and 0.25 twice (one right).
        "calibration_error": ((0.05 + 1.65 + 0.5) / 5, 5),
        "right_when_confident": (1 / 3, 3),
    }
    assert {name: (e["score"], e["queries"]) for name, e in overall.items()} == {
        name: (round(100 * score, 2), queries) for name, (score, queries) in expected.items()
    }


def test_each_kind_is_scored_on_its_own(evaluate):
    by_kind = evaluate(LISTED, "--json").json["search"]["by_kind"]
    assert list(by_kind) == ["action", "thing"]
    action, thing = map(scores, by_kind.values())
    assert (action["right_first"], action["event_f1"], action["auroc"]) == (100, 66.67, None)
    assert (thing["right_first"], thing["event_f1"], thing["auroc"]) == (0, 50, 0)


def test_a_kind_cannot_control_the_terminal(evaluate):
    labels = [label | {"kind": "a\x1b[2J\nb"} for label in LABELS]
    assert "kind: a\\x1b[2J\\nb" in evaluate(LISTED, labels=labels).out


def test_without_matches_a_threshold_can_be_given(evaluate):
    assert "event_f1" not in evaluate(UNLISTED, "--json").json["search"]["overall"]
    assert "--min-score" in evaluate(UNLISTED).out
    assert evaluate(UNLISTED, "--json", "--min-score", 0.55).json == evaluate(LISTED, "--json").json


def test_a_given_threshold_replaces_the_matches(evaluate):
    overall = evaluate(LISTED, "--json", "--min-score", 0.9).json["search"]["overall"]
    assert overall["absent_refused"]["score"] == 100


def test_bad_input_is_named(evaluate, write):
    present = LABELS[:3]
    mixed = LISTED[:2] + UNLISTED[2:3]
    assert "not those for qid 2" in evaluate(mixed, labels=present).error
    assert "finite" in evaluate(LISTED, "--min-score", "nan").error
    assert f'"{MATCHES}" ends before' in evaluate([LISTED[0] | {MATCHES: [[2, 1, 1]]}]).error
    baseline = write(mixed, "old.jsonl")
    assert "old.jsonl" in evaluate(LISTED[:3], "--baseline", baseline, labels=present).error
    with pytest.raises(VidspanError, match="0 predictions for 1 queries"):
        score_search([example("a")], [])


def test_a_near_miss_with_a_true_moment_is_not_counted(evaluate):
    labels = [label | {"near_miss": True} for label in LABELS]
    outcome = evaluate(LISTED, "--json", labels=labels)
    assert outcome.json["search"]["overall"]["near_misses_refused"]["queries"] == 3
    assert "no near miss" in outcome.err


def test_a_baseline_file_gives_differences(evaluate, write):
    silent = write([{"qid": n, WINDOWS: [], MATCHES: []} for n in range(6)], "old.jsonl")
    difference = evaluate(LISTED, "--json", "--baseline", silent).json["search_difference"]
    gaps = scores(difference["overall"])
    assert (gaps["event_f1"], gaps["absent_refused"], gaps["auroc"]) == (60, -33.33, 22.22)
    assert gaps["calibration_error"] is None
    assert difference["by_kind"]["action"]["right_first"]["score"] == 100
    assert "-33.33" in evaluate(LISTED, "--baseline", silent).out


def test_the_web_uis_labels_are_scored(evaluate):
    common = {"vid": "a", "duration": 100, "sha256": "0", "vidspan_labels": 2, "kind": "thing"}
    labels = [
        common | {"query": "found", "relevant_windows": [[0, 10]]},
        common | {"query": "unknown", "rejected_windows": [[0, 10]]},
        common | {"query": "absent", "absent": True},
    ]
    lines = [{"qid": n, WINDOWS: [RIGHT], MATCHES: [RIGHT] if n < 2 else []} for n in range(3)]
    search = evaluate(lines, "--json", labels=labels).json["search"]
    assert (search["queries"], search["by_kind"]["thing"]["event_f1"]["score"]) == (2, 100)


def test_no_match_and_unknown_matches_differ_in_a_file(write):
    unknown = Prediction(qid=0, windows=np.array([RIGHT]), saliency=None)
    read = [
        read_predictions(write(format_predictions([written])), [example("a")])[0].matches
        for written in (prediction(RIGHT), prediction(), unknown)
    ]
    assert (read[0].tolist(), read[1].tolist(), read[2]) == ([RIGHT], [], None)


def test_scores_that_are_no_probabilities_have_no_calibration():
    report = score_search([example("a")] * 2, [prediction([0, 10, 7]), prediction(RIGHT)])
    assert report.overall["calibration_error"].score is None
    assert report.overall["right_when_confident"].score is None


def test_a_score_of_one_is_in_the_last_bin():
    report = score_search([example("a")] * 2, [prediction([50, 60, 1]), prediction(RIGHT)])
    assert report.overall["calibration_error"].score == 45


def test_auroc_is_scikit_learns_with_ties_and_weights():
    generator = np.random.default_rng(0)
    is_positive = generator.random(300) < 0.6
    tied_scores = (generator.random(300) + 0.3 * is_positive).round(1)
    weights = generator.integers(4, size=(5, 300)).astype(float)
    expected = [roc_auc_score(is_positive, tied_scores, sample_weight=row) for row in weights]
    assert Auroc(tied_scores, is_positive)(weights) == pytest.approx(expected)


def test_intervals_resample_scenes_or_else_videos():
    answers = [prediction(RIGHT if n < 200 else WRONG) for n in range(400)]

    def interval(examples):
        return score_search(examples, answers).overall["right_first"].interval

    # 1.96 standard errors of a half are 4.9 points for 400 units, and 9.8 for 100.
    assert interval([example(str(n)) for n in range(400)]) == pytest.approx((45.1, 54.9), abs=0.8)
    in_fours = [example(str(n), scene=str(n // 4)) for n in range(400)]
    assert interval(in_fours) == pytest.approx((40.2, 59.8), abs=1.5)
    assert interval([example(str(n), scene="one") for n in range(400)]) is None


def test_a_query_without_a_scene_stays_with_its_video():
    examples = [example("a", scene="b"), example("a"), example("b")]
    assert score_search(examples, [prediction()] * 3).scenes == 2


def test_a_paired_interval_leaves_out_what_both_share():
    examples = [example(str(n)) for n in range(400)]
    old = [prediction(RIGHT if n < 200 else WRONG) for n in range(400)]
    new = [prediction(RIGHT if n < 216 else WRONG) for n in range(400)]
    gain = compare_searches(examples, new, old).overall["right_first"]
    assert gain.score == 4
    assert gain.interval == pytest.approx((4 - 1.92, 4 + 1.92), abs=0.4)
