"""Several stores as one."""

import pytest

from support.videos import subtitles
from vidspan import Library, export

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


@pytest.mark.parametrize("has_vector_index", [False, True])
def test_stores_give_what_one_library_would(
    run, library, shoot, tmp_path, request, has_vector_index
):
    if has_vector_index:
        request.getfixturevalue("vector_index")
    subtitles(shoot / "blue.srt", (5, 7, "Thanks, Zoë!"))
    whole, other = (Library(tmp_path / name, progress=False) for name in ("whole", "other"))
    whole.index(shoot)
    library.index([shoot / "red.mp4", shoot / "day 2"])
    other.index([shoot / "blue.mp4", shoot / "day 2"])
    both = Library(stores=other.home, progress=False)
    for query, match in (("blue", "seen"), ("green", "seen"), ("thanks", "both")):
        settings = {"match": match, "min_score": 0, "top": 3}
        assert both.search(query, **settings) == whole.search(query, **settings)
    assert run("find", "blue").status == 1
    assert run("find", "blue", "--store", other.home).status == 0
    assert run("find", "blue", shoot / "day 2", "--store", other.home).status == 1

    assert both.forget(shoot) == 2
    assert (both.videos(), len(other.videos()), len(both.search("blue"))) == ([], 2, 1)


def test_a_folder_that_is_no_store_is_refused_and_left_alone(run, shoot):
    assert "this is not a store" in run("find", "red", "--store", shoot).error
    assert not (shoot / "catalogue.sqlite").exists()


@pytest.mark.parametrize("choose", [lambda found: found[:1], lambda found: found[0], reversed])
def test_some_of_the_results_export_with_their_own_store(
    colour_encoder, film, home, tmp_path, choose
):
    (other := Library(tmp_path / "other", progress=False)).index(film)
    found, encoded = other.search("red"), colour_encoder.encoded
    (whole,) = export(found, tmp_path / "whole.png")
    (part,) = export(choose(found), tmp_path / "part.png")
    assert part.read_bytes() == whole.read_bytes()
    assert (colour_encoder.encoded, list(home.iterdir())) == (encoded, [])
