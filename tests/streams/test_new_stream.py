"""A stream that vidspan does not know, added as `docs/internals/architecture.md` describes."""

from itertools import pairwise

import numpy as np
import pytest

from support.videos import flat, shots, write_video
from vidspan import Library
from vidspan.core.features import l2_normalise
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.media.frames import FrameReader
from vidspan.media.images import Region
from vidspan.streams import registry
from vidspan.streams.candidate import Candidate
from vidspan.streams.samples import Sample, embed
from vidspan.streams.spec import StreamData, StreamSpec

CORNER = Region(left=0.75, top=0, width=0.25, height=0.25)


class CornerStream(StreamSpec):
    """A row for each second: the mean of two frames' top right corners."""

    kind, matches = "corner", ("corner", "both")

    @property
    def encoder(self):
        return self.options.encoders.image

    def encode(self, video):
        encoder = vision_text.load_encoder(self.encoder)
        frames = list(FrameReader(video.path))
        samples = [Sample(pair, CORNER) for pair in zip(frames[2::10], frames[7::10], strict=True)]
        rows = [embed(encoder, sample.render(encoder.image_spec))() for sample in samples]
        return StreamData({"embeddings": l2_normalise(np.array(rows))}, self.version)


class CornerRetriever:
    grounding_query = None

    def __init__(self, stream, query):
        (self._query,) = vision_text.load_encoder(stream.encoder).encode_queries([query.text])

    def retrieve(self, index, count):
        return [
            Candidate(index.videos[key], second, second + 1, cosine, ("corner",))
            for cosine, key, second, _ in index.nearest(self._query.embedding, count)
        ]


@pytest.fixture(autouse=True)
def registered(monkeypatch, colour_encoder, meanings, settled):
    monkeypatch.setitem(registry.STREAMS, CornerStream, CornerRetriever)


@pytest.fixture
def footage(shoot):
    """The corner of logo.mp4 is yellow from 5 s to 6 s, and in half of the second that follows."""

    def frames():
        for time, image in shots(("grey", 9)):
            if 5 <= time < 6.5:
                image[:16, 72:] = flat("yellow", (24, 16))
            yield time, image

    write_video(shoot / "logo.mp4", frames())
    return shoot


def corners(home):
    return list(home.rglob("corner-*.safetensors"))


@pytest.mark.parametrize("has_vector_index", [False, True])
def test_it_is_indexed_searched_and_pruned(library, footage, home, request, has_vector_index):
    if has_vector_index:
        request.getfixturevalue("vector_index")
    assert library.index(footage).encoded == len(corners(home)) == 4
    assert len(list(home.glob("index/*/"))) == has_vector_index  # shared with the frames

    whole, half = library.search("yellow", match="corner", min_score=0.3)
    assert (whole.video, whole.matched) == (str(footage / "logo.mp4"), ("corner",))
    assert [(whole.start, whole.end), (half.start, half.end)] == [(5, 6), (6, 7)]
    assert whole.score > half.score
    assert library.search("red")[0].video == str(footage / "red.mp4")

    (footage / "logo.mp4").unlink()
    library.prune()
    assert len(corners(home)) == 3
    assert library.search("yellow", match="corner", min_score=0.3) == []


def test_it_is_added_to_an_indexed_library_and_encoded_once(
    library, footage, home, monkeypatch, colour_encoder
):
    with monkeypatch.context() as earlier:
        earlier.delitem(registry.STREAMS, CornerStream)
        library.index(footage)
    counts = [colour_encoder.encoded]
    for _ in range(2):
        assert library.index(footage).unchanged == 4
        counts.append(colour_encoder.encoded)
    seconds = sum(video.duration for video in library.videos())
    assert [after - before for before, after in pairwise(counts)] == [2 * seconds, 0]


def test_the_command_line_searches_it_and_fuses_it_with_other_streams(run, footage):
    (moment,) = run("find", "blue", footage, "--match", "corner", "--top", 1, "--json").json[
        "moments"
    ]
    assert moment["video"] == str(footage / "blue.mp4")
    (moment,) = run("find", "red", footage, "--match", "both", "--top", 1, "--json").json["moments"]
    assert (moment["start"], moment["end"], moment["matched"]) == (10, 16, ["seen", "corner"])


def test_it_is_pruned_even_if_it_is_no_longer_registered(footage, home, monkeypatch):
    Library(progress=False).index(footage)
    monkeypatch.delitem(registry.STREAMS, CornerStream)
    (footage / "logo.mp4").unlink()
    Library().prune()
    assert len(corners(home)) == 3
