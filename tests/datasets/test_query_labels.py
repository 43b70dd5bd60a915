"""A query's optional kind, scene and near miss."""

import pytest

from vidspan import VidspanError, VidspanWarning
from vidspan.datasets.annotations.reader import read_annotations

RECORD = {"vid": "a", "query": "a dog", "relevant_windows": []}
HEADER = "video,query,start,end,Kind,Scene,Near miss?\n"


def labels(path):
    return [(e.kind, e.scene, e.near_miss) for e in read_annotations(path)]


def test_from_json_lines(write):
    records = [
        RECORD | {"kind": " action ", "scene": 3, "near_miss": True},
        RECORD | {"kind": None, "scene": "", "near_miss": "false"},
        RECORD,
    ]
    assert labels(write(records)) == [("action", "3", True), ("", "", False), ("", "", False)]


def test_one_of_a_querys_rows_is_enough(write):
    rows = "a,dog,1,2,,yard,\na,dog,3,4,thing,,FALSE\na,cat,,,,,TRUE\n"
    assert labels(write(HEADER + rows)) == [("thing", "yard", False), ("", "", True)]


def test_rows_that_disagree_are_named(write):
    with pytest.warns(VidspanWarning, match="line 3"):
        read = labels(write(HEADER + "a,dog,1,2,thing,,\na,dog,3,4,action,,\n"))
    assert read == [("thing", "", False)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([RECORD | {"kind": ["a"]}], 'line 1: "kind" .* must be text'),
        (HEADER + "a,dog,,,,,perhaps\n", 'line 2: "near_miss" .* true or false'),
    ],
)
def test_bad_values_are_named(write, content, cause):
    with pytest.raises(VidspanError, match=cause):
        read_annotations(write(content))
