"""A file that is still being recorded: only its new end is encoded."""

from types import SimpleNamespace

import numpy as np
import pytest

from support.cameras import RATE, SMALL, camera
from support.colour_encoder import extractor_with
from support.videos import restless, shots, slide, tone, write_video
from vidspan import Library
from vidspan.api import library as library_module
from vidspan.core.features import Line
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.ocr import TextReader
from vidspan.media import frames
from vidspan.streams.sounds import stream as sounds
from vidspan.streams.speech import transcript

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")
PACKET = 188  # bytes, in a transport stream


@pytest.fixture
def record(library, tmp_path):
    """Indexes a video after each part of its bytes has been added, and returns its path."""

    def in_parts(images, parts, rate=10, audio=None, **settings):
        source = tmp_path / "source.ts"
        interleaved = {"max_interleave_delta": "0"}
        write_video(
            source,
            images,
            rate=rate,
            audio=audio,
            options={"g": str(rate)},
            container_options=interleaved,
        )
        whole, live = source.read_bytes(), tmp_path / "live.ts"
        for part in range(1, parts + 1):
            live.write_bytes(whole[: len(whole) // PACKET * part // parts * PACKET])
            assert library.index(live, **settings).encoded == 1
        return live

    return in_parts


def test_each_second_is_encoded_about_once(record, library, colour_encoder, tmp_path):
    live = record(restless(120), parts=6)
    in_parts, colour_encoder.encoded = colour_encoder.encoded, 0
    (at_once := Library(tmp_path / "other", progress=False)).index(live)
    # The last two seconds of each part are in doubt, and so is the clip that they begin in.
    assert in_parts <= colour_encoder.encoded + 5 * 3
    assert library.curve("red", live)[0][-1] == at_once.curve("red", live)[0][-1]
    assert len(list(library.home.glob("videos/*/*"))) == 1
    assert library.videos()[0].problem is None


def test_cuts_are_kept_on_both_sides_of_a_pause(record, library):
    images = shots(("grey", 10), ("red", 6.3), ("green", 28.7), ("blue", 6), ("grey", 9))
    edges, _ = library.curve("red", record(images, parts=5))
    np.testing.assert_allclose(edges, [0, 10, 16.3, 45, 51, 60], atol=0.01)


def test_the_beginning_is_not_decoded_again(library, tmp_path, monkeypatch):
    live = write_video(
        tmp_path / "live.ts", shots(("red", 400), rate=2), rate=2, options={"g": "4"}
    )
    library.index(live)
    more = write_video(tmp_path / "more.ts", shots(("blue", 10), rate=2), rate=2, offset=401)
    live.write_bytes(live.read_bytes() + more.read_bytes())
    times, read = [], frames.Clock.times
    monkeypatch.setattr(
        frames.Clock, "times", lambda *a: (pair for pair in read(*a) if not times.append(pair[0]))
    )
    library.index(live)
    assert library.search("blue")[0].start == pytest.approx(400, abs=1)
    assert not [time for time in times if 10 < time < 200]


@pytest.mark.filterwarnings("ignore:.*some frames are damaged")  # as the parts' counters restart
def test_timestamps_may_start_again_in_each_part(library, tmp_path):
    live, content = tmp_path / "live.ts", b""
    for colour in ("red", "green", "blue"):
        content += write_video(tmp_path / "part.ts", shots((colour, 20))).read_bytes()
        live.write_bytes(content)
        library.index(live)
    found = [library.search(colour)[0] for colour in ("red", "green", "blue")]
    spans = [(moment.start, moment.end) for moment in found]
    np.testing.assert_allclose(spans, [(0, 20), (20, 40), (40, 60)], atol=0.11)


def test_a_longer_file_with_another_beginning_is_encoded_whole(library, tmp_path):
    for colour, seconds in (("red", 20), ("blue", 40)):
        library.index(write_video(tmp_path / "live.ts", shots((colour, seconds))))
    assert library.search("red") == []


def test_crops_are_kept_and_one_that_spans_a_pause_is_whole(record, colour_encoder, monkeypatch):
    events = [("red", 11, 14, SMALL), ("blue", 55, 65, SMALL), ("green", 100, 103, SMALL)]
    live = record(camera(120, *events), parts=2, rate=RATE)
    regions = extractor_with(colour_encoder, monkeypatch).video(live).regions
    tracks = [regions.spans[regions.tracks == track] for track in np.unique(regions.tracks)]
    extents = [(spans.min(), spans.max()) for spans in tracks]
    np.testing.assert_allclose(extents, [(11, 14), (55, 65), (100, 103)], atol=0.5)
    np.testing.assert_allclose(regions.shots, [(0, 120)], atol=0.5)


def test_sounds_and_speech_go_on_from_near_the_old_end(record, library, monkeypatch):
    windows, starts = [], []

    class Models:
        def encode_sounds(self, clips, rate):
            windows.extend(clips)
            return np.ones((len(clips), 1), np.float32)

        def transcribe(self, video, duration, report, start):
            starts.append(start)
            every = (Line(at, at + 3, f"Line {at}.") for at in range(0, int(duration), 4))
            return SimpleNamespace(lines=[line for line in every if line.start >= start], words=[])

    monkeypatch.setattr(sounds, "load_clap", Models)
    monkeypatch.setattr(transcript, "_transcriber", lambda model: Models())
    monkeypatch.setattr(library_module, "resolve", lambda name: ModelRef(name, "1"))
    record(shots(("red", 60)), parts=3, audio=(0, tone(60)), listen=True, transcribe=True)
    assert 30 <= len(windows) <= 36
    assert starts == pytest.approx([0, 16, 36], abs=4)
    assert library.videos()[0].lines == 15


def test_text_that_was_read_is_not_read_again(record, library, monkeypatch):
    reads, detect = [], TextReader.detect
    monkeypatch.setattr(TextReader, "detect", lambda *a: reads.append(1) or detect(*a))
    pages = [slide(text) for text in ("Agenda", "Budget", "Summary")]
    images = [(n / 5, pages[(n >= 10) + (n >= 20)]) for n in range(150)]
    record(images, parts=1, rate=5, read_text=True)
    at_once = len(reads)
    library.forget(library.videos()[0].path)
    record(images, parts=2, rate=5, read_text=True)
    assert len(reads) - at_once <= at_once + 1
    assert [m.start for m in library.search("budget", match="written")] == [pytest.approx(2)]
