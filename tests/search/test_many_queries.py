import json

import pytest

import vidspan
from vidspan import VidspanError
from vidspan.datasets.query_files import read_queries

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


def test_a_list_gives_what_each_query_does_from_one_batch(shoot, colour_encoder, monkeypatch):
    expected = vidspan.find("red", shoot) + vidspan.find("blue", shoot)
    encode, batches = colour_encoder.encode_queries, []
    monkeypatch.setattr(colour_encoder, "encode_queries", lambda q: batches.append(q) or encode(q))
    assert vidspan.find(["red", "nothing", "blue", "red"], shoot) == expected
    assert batches == [["red", "nothing", "blue"]]
    assert vidspan.Library().search(["red", "blue"]) == expected


def test_a_line_of_json_for_each_query_and_clips_that_keep_theirs(run, shoot, write, tmp_path):
    file = write("a red bus\n\nnothing\nblue/../sky\n", "queries.txt")
    outcome = run("find", "--queries", file, shoot, "--json", "--export", tmp_path / "one")
    results = list(map(json.loads, outcome.out.splitlines()))
    assert [(r["query"], len(r["moments"])) for r in results] == [
        ("a red bus", 1),
        ("nothing", 0),
        ("blue/../sky", 1),
    ]
    assert results[0] == run("find", "a red bus", shoot, "--json").json
    assert run("export", write(outcome.out, "found.jsonl"), "--out", tmp_path / "two").status == 0
    for folder in ("one", "two"):
        names = sorted(clip.name.rpartition("-")[0] for clip in (tmp_path / folder).iterdir())
        assert names == ["01-a-red-bus-red", "02-blue-sky-blue"]
    assert "nothing\nNo match." in run("find", "--queries", file).out
    assert run("find", "--queries", write("nothing\nelse", "none.txt")).status == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "a dog, running\r\n\r\n a  cat \r\n"),
        ("a.csv", '"a dog, running"\na cat\n'),
        ("a.csv", 'Query\n"a dog, running"\n\na cat\n'),
        ("a.csv", "Shot list;;\n\nscene;Description;notes\n1;a dog, running;x\n2;;\n3;a cat;\n"),
        ("a.txt", "```text\na dog, running\na cat\n```\n"),
        ("a.csv", '```csv\nquery\n"a dog, running"\na cat\n```\n'),
        ("a.md", "# Shots\n\n- a dog, running\n2. a cat\n"),
        ("a.tsv", "text\tquery\nx\ta dog, running\ny\ta cat\n"),
    ],
)
def test_files_of_queries(write, name, text):
    assert read_queries(write(text, name)) == ["a dog, running", "a cat"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1;a dog\n2;a cat\n", 'none is headed "query"'),
        ("query\na dog, running\n", "quotation marks"),
        ("caption,text\na,b\n", "several columns could"),
        ('query\n"a dog\na cat\na bus\n', "line 2: invalid CSV"),
        ('"a dog\na cat\n', "line 1: invalid CSV"),
        ("query\n\n", "no queries"),
    ],
)
def test_a_table_that_could_be_misread(write, text, cause):
    with pytest.raises(VidspanError, match=cause):
        read_queries(write(text, "a.csv"))


def test_a_word_that_could_head_a_column_is_a_query_below_others(write):
    assert read_queries(write("a dog\ntext\na cat\n", "a.csv")) == ["a dog", "text", "a cat"]
