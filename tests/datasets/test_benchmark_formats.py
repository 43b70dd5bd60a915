import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspan import VidspanError, VidspanWarning
from vidspan.core import text
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Protocol

RECORD = {"qid": 7, "query": "a dog", "vid": "a", "duration": 8, "relevant_windows": [[2, 6]]}
LINE = json.dumps(RECORD)
RATED = RECORD | {"relevant_clip_ids": [1, 2], "saliency_scores": [[4, 3, 2], [1, 0, 2]]}
CHARADES = "AB12C 1.5 31.2##a person sits.\nAB12C 0 4##they wave ## twice\n"
ACTIVITYNET = {
    "v_a": {"duration": 9, "timestamps": [[0, 4], [3, 9.01]], "sentences": ["A.", " B."]}
}
TACOS = {
    "s1.avi": {"timestamps": [[294, 882]], "sentences": ["Cut."], "fps": 29.4, "num_frames": 588}
}


def summary(examples):
    return [(e.video, e.query, e.duration, e.windows.round(6).tolist()) for e in examples]


def test_qvhighlights_rates_unlisted_clips_zero(write):
    (example,) = read_annotations(write([RATED]))
    assert (example.qid, example.ratings.protocol) == (7, Protocol.QVHIGHLIGHTS)
    assert example.ratings.values.tolist() == [[0, 0, 0], [4, 3, 2], [1, 0, 2], [0, 0, 0]]


def test_charades_takes_durations_from_its_csv_and_clips_ends(write):
    labels = write(CHARADES)
    assert summary(read_annotations(labels))[0] == ("AB12C", "a person sits.", None, [[1.5, 31.2]])
    write('id,script,length\nAB12C,"sits, waves",30.5\n', "Charades_v1_test.csv")
    assert summary(read_annotations(labels)) == [
        ("AB12C", "a person sits.", 30.5, [[1.5, 30.5]]),
        ("AB12C", "they wave ## twice", 30.5, [[0, 4]]),
    ]
    assert read_annotations(labels, clip_ends=False)[0].windows.tolist() == [[1.5, 31.2]]


def test_a_reversed_window_is_left_out_with_a_warning(write):
    with pytest.warns(VidspanWarning, match=r"left out \(qid 0\)"):
        examples = read_annotations(write("A 9 3##backwards\nA 1 2##fine"))
    assert [(example.qid, example.query) for example in examples] == [(1, "fine")]


def test_activitynet(write):
    examples = read_annotations(write(json.dumps(ACTIVITYNET, indent=2)))
    assert summary(examples) == [("v_a", "A.", 9, [[0, 4]]), ("v_a", "B.", 9, [[3, 9]])]


def test_tacos_counts_in_frames(write):
    assert summary(read_annotations(write([TACOS]))) == [("s1", "Cut.", 20, [[10, 20]])]


def test_tvsum_is_the_same_in_each_of_its_layouts(write):
    ratings = [[1, 5], [3, 4], [2, 2]]  # three clips, two raters
    lighthouse = {"qid": "x", "query": "Bees", "vid": "x", "duration": 3, "domain": "BK"}
    umt = {"x": {"title": "Bees", "domain": "BK", "frames": 60, "fps": 10, "anno": ratings}}
    write(
        "category\tvideo_id\ttitle\turl\tlength\nBK\tx\tBees\t-\t0:06\n", "ydata-tvsum50-info.tsv"
    )
    frames = [",".join(map(str, np.repeat(rater, 20))) for rater in np.transpose(ratings)]
    layouts = [
        [lighthouse | {"relevant_windows": None, "label": ratings}],
        [umt],
        "".join(f"x\tBK\t{line}\n" for line in frames),
    ]
    for layout in layouts:
        (example,) = read_annotations(write(layout))
        assert (example.query, example.category, example.duration) == ("Bees", "BK", 6)
        assert example.ratings.protocol is Protocol.TVSUM
        assert example.ratings.values.tolist() == ratings


def test_youtube_is_the_same_in_each_of_its_layouts(write, tmp_path):
    clips, matches = [[0, 100], [50, 150], [100, 200]], [1, 0, -1]
    lighthouse = {"query": "dog", "vid": "x", "domain": "dog", "label": [[1], [0], [0]]}
    write(json.dumps([clips, matches]), "original/dog/x/match_label.json")
    layouts = [
        write([lighthouse | {"clip": clips, "frames": 200}], "lighthouse.jsonl"),
        write([{"x": {"domain": "dog", "clip": clips, "match": matches}}], "umt.json"),
        tmp_path / "original",
        tmp_path / "original" / "dog",
    ]
    for layout in layouts:
        (example,) = read_annotations(layout)
        assert (example.video, example.query, example.category) == ("x", "dog", "dog")
        assert example.ratings.values.ravel().tolist() == [1, 0, 0]
        assert example.saliency_clips(8.0).tolist() == [[0, 4], [2, 6], [4, 8]]


@pytest.mark.parametrize(
    "content",
    [f"\ufeff{LINE}\r\n\r\n", json.dumps([RECORD], indent=2), LINE.encode("utf-16")],
    ids=["Windows", "a list", "PowerShell"],
)
def test_json_however_it_is_saved(write, content):
    assert summary(read_annotations(write(content))) == [("a", "a dog", 8, [[2, 6]])]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (LINE[:-1], "not valid JSON"),
        ("3", "expected an object"),
        (json.dumps(RECORD | {"query": " "}), '"query" is'),
        (json.dumps(RECORD | {"vid": None}), '"vid" is missing'),
        (json.dumps(RECORD | {"duration": -1}), "more than 0"),
        (json.dumps(RECORD | {"relevant_windows": [2, 6]}), "pairs of numbers"),
        (json.dumps(RECORD | {"relevant_windows": [[0, float("nan")]]}), "pairs of numbers"),
        (json.dumps(RATED | {"relevant_clip_ids": [1, 4]}), "from 0 to 3"),
        (json.dumps(RATED | {"duration": 1e12}), "over the limit"),
        ("[" * 100_000, "not usable JSON"),
    ],
    ids=range(10),
)
def test_a_broken_line_is_named(write, broken, cause):
    with pytest.raises(VidspanError, match=f"labels.txt, line 2: .*{cause}"):
        read_annotations(write(f"{LINE}\n{broken}\n{LINE}\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("[]", "no annotations"),
        (b"PK\x03\x04\x00\x00\xff", "save a spreadsheet as CSV"),
        ([RECORD, RECORD | {"qid": "7"}], "must be unique"),
        (CHARADES + "AB12C 3##no end", "line 3: expected VIDEO START END"),
        ([{"v": ACTIVITYNET["v_a"] | {"sentences": ["A."]}}], "video 'v': .* each of the 2"),
    ],
)
def test_an_unusable_file(write, content, cause):
    with pytest.raises(VidspanError, match=cause):
        read_annotations(write(content))


def test_the_limit_on_size(write, monkeypatch):
    monkeypatch.setattr(text, "MAX_ANNOTATION_BYTES", len(LINE) - 1)
    with pytest.raises(VidspanError, match="over the limit"):
        read_annotations(write(LINE))


@given(st.lists(st.text(min_size=1).map(str.strip).filter(bool), min_size=1), st.booleans())
def test_any_sentence_reads_back(write, queries, escaped):
    lines = [json.dumps({"vid": "a", "query": query}, ensure_ascii=escaped) for query in queries]
    assert [example.query for example in read_annotations(write("\n".join(lines)))] == queries


@given(
    st.sampled_from(
        [*map(json.dumps, [RATED, ACTIVITYNET, TACOS]), CHARADES, "vid,text,in,out\na,b,1,2"]
    ),
    st.integers(0, 200),
    st.integers(0, 6),
    st.sampled_from(["", "null", "[]", "{}", '"', "-", "1e999", "\n", ",", "true", "0", "\0"]),
)
def test_a_typo_gives_valid_windows_or_an_error(write, text, position, removed, inserted):
    position %= len(text)
    path = write(text[:position] + inserted + text[position + removed :])
    try:
        with warnings.catch_warnings(action="ignore", category=VidspanWarning):
            examples, message = read_annotations(path), str(path)
    except VidspanError as error:
        examples, message = [], str(error)
    assert message.startswith(str(path))
    for example in examples:
        for start, end in [] if example.windows is None else example.windows:
            assert 0 <= start < end <= (example.duration or np.inf)


@pytest.mark.filterwarnings("ignore:.*left out:vidspan.VidspanWarning")
@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("qvhighlights/highlight_train_release.jsonl", 7218),
        ("qvhighlights/highlight_test_release.jsonl", 1542),
        ("charades/charades_sta_train.txt", 12408),
        ("charades/charades_test_release.jsonl", 3720),
        ("activitynet/train.json", 37417),
        ("tacos/test.json", 4001),
        ("tacos/tacos_test_release.jsonl", 4001),
        ("tvsum/tvsum_train_release.jsonl", 40),
        ("youtube/youtube_highlight_val_release.jsonl", 152),
    ],
)
def test_the_published_files_have_their_known_sizes(benchmark_data, name, queries):
    assert len(read_annotations(benchmark_data / "annotations" / name)) == queries
