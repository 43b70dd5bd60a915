"""Curves and embeddings for other programs."""

import numpy as np
import pytest

from vidspan import VidspanError

pytestmark = pytest.mark.usefixtures("colour_encoder")


def test_the_curve_and_the_embeddings_agree_on_where_it_is(library, film):
    library.index(film)
    edges, values = library.curve("red", film)
    assert (edges[0], edges[-1], values.max()) == (0, pytest.approx(31), 1)
    assert (edges[:-1][values > 0.5].min(), edges[1:][values > 0.5].max()) == pytest.approx(
        (10, 16.3), abs=0.11
    )
    (times, frames), sentences = (
        library.video_embeddings(film),
        library.text_embeddings(["red", "blue"]),
    )
    np.testing.assert_allclose(np.linalg.norm(np.vstack([frames, sentences]), axis=1), 1, atol=1e-5)
    is_red, is_blue = (frames @ sentences.T > 0.3).T
    assert (is_red == ((times >= 10) & (times < 16.3))).all()
    assert (is_blue == (times >= 25)).all()
    np.testing.assert_array_equal(library.text_embeddings("red"), sentences[:1])


def test_a_video_that_cannot_be_used_is_named(library, film):
    for ask in (library.video_embeddings, lambda video: library.curve("red", video)):
        library.forget(film)
        with pytest.raises(VidspanError, match="not indexed"):
            ask(film)
        library.index(film)
        with pytest.raises(VidspanError, match="not a folder"):
            ask(film.parent)
        film.write_bytes(film.read_bytes() + b"\0\0\0\x08free")
        with pytest.raises(VidspanError, match="has changed"):
            ask(film)


@pytest.mark.parametrize("sentences", [[], [""], ["a dog", None]])
def test_sentences_must_be_text(library, sentences):
    with pytest.raises(VidspanError):
        library.text_embeddings(sentences)
