"""Every way to choose an encoder and a quality."""

import pytest
from safetensors.numpy import load_file

import vidspan
from release.answers import RED, has
from release.processes import serving
from release.samples import write_records
from release.surface import covers
from vidspan import Library


@pytest.fixture
def chosen(files):
    return ["--encoder", files.encoder, "--quality", "fast"]


def assert_stored_as_chosen(files):
    library = Library(encoder=files.encoder)
    encoded = [library.index(files.red, quality=q).encoded for q in ("fast", "balanced", "best")]
    assert encoded == [0, 1, 1]


def test_the_function_find(files):
    assert vidspan.find(RED, files.red, encoder=files.encoder, quality="fast", min_score=0)
    assert_stored_as_chosen(files)


@covers("find", "--encoder --quality")
def test_find(cli, files, chosen):
    assert cli("find", RED, files.red, *chosen, "--min-score", 0).status == 0
    assert_stored_as_chosen(files)
    assert cli("find", RED, "--encoder", files.encoder, "--min-score", 0).status == 0
    assert cli("find", RED, files.red, *chosen, "--model", files.msdetr).status == 2


@covers("index", "--encoder --quality")
def test_index(cli, files, chosen):
    assert cli("index", files.red, *chosen).status == 0
    assert_stored_as_chosen(files)


@covers("highlights", "--encoder --quality")
def test_highlights(cli, files, chosen):
    assert cli("highlights", files.red, *chosen).status == 0
    assert_stored_as_chosen(files)


@covers("extract", "--encoder --quality")
def test_extract(cli, files, chosen, tmp_path):
    assert cli("extract", files.red, "--out", tmp_path, *chosen).status == 0
    assert load_file(tmp_path / "red.safetensors")["embeddings"].shape[1] == 8
    assert_stored_as_chosen(files)


@covers("predict", "--encoder --quality")
def test_predict(cli, files, chosen, tmp_path):
    asked = write_records(tmp_path / "asked.jsonl", [{"vid": "red", "query": RED}])
    flags = ["--videos", files.videos, "--out", tmp_path / "out.jsonl"]
    assert cli("predict", asked, *flags, *chosen).status == 0
    assert_stored_as_chosen(files)


@covers("serve", "--encoder --quality")
def test_serve(files, chosen):
    with serving(files.red, *chosen) as server:
        has(server.json("GET /api/library"), videos=1, models=["similarity"])
    assert_stored_as_chosen(files)


def test_features_of_an_encoders_folder_are_found_after_it_has_moved(old):
    before, library = old.features(), Library(encoder=old.encoder)
    assert {moment.video for moment in library.search(RED, min_score=0)} == {str(old.red)}
    assert (library.index(old.red).unchanged, old.features()) == (1, before)
