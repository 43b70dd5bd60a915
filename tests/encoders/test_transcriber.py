"""The real voice detector and Whisper, on speech that eSpeak generates."""

import shutil
import subprocess
from types import SimpleNamespace

import av
import numpy as np
import pytest
import torch

from benchmarks.common.sounds import RATE, read_samples
from support.videos import on_its_own_thread
from vidspan.encoders.audio import clips, transcriber
from vidspan.encoders.model_ref import resolve

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")

SECONDS = 12


@pytest.fixture
def say(tmp_path):
    def track(
        start, text="The budget for next year is much smaller than we expected.", seconds=SECONDS
    ):
        subprocess.run(["espeak-ng", "-s", "140", "-w", tmp_path / "s.wav", text], check=True)
        speech = read_samples(tmp_path / "s.wav")
        return np.pad(speech, (start * RATE, seconds * RATE))[: seconds * RATE]

    return track


@on_its_own_thread
def recording(path, *tracks):
    """Each track is a list of channels."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 1, width=64, height=48)
        streams = [container.add_stream("pcm_s16le", RATE, layout=f"{len(t)}c") for t in tracks]
        container.mux(video.encode(av.VideoFrame(64, 48, "yuv420p")) + video.encode())
        for stream, channels in zip(streams, tracks, strict=True):
            packed = (np.array(channels).T.reshape(1, -1) * 30000).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(packed, "s16", stream.layout.name)
            frame.rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame) + stream.encode())
    return path


def speech_in(video, seconds=SECONDS):
    """The channel, start and end of each utterance, to the second."""
    found = clips.clips_in(video, 0, seconds, lambda done: None)
    return [(channel, *(clip.start + clip.voiced[[0, -1]]).round()) for channel, clip in found]


def noise(seconds=SECONDS):
    return np.random.default_rng(0).standard_normal(seconds * RATE) / 200


def test_every_track_and_channel_is_heard_once(tmp_path, say):
    voice, other, quiet = say(2), say(8, "Please close the gate."), np.zeros(SECONDS * RATE)
    cases = {
        "second track": ([[quiet, quiet], [voice]], [(2, 2, 6)]),
        "opposite phase": ([[voice, -voice]], [(0, 2, 6)]),
        "two speakers": ([[voice], [other]], [(0, 2, 6), (1, 8, 9)]),
        "two microphones": ([[np.roll(voice, 200) / 4 + noise()], [voice]], [(1, 2, 6)]),
        "eighth channel": ([[*[quiet] * 7, voice]], [(7, 2, 6)]),
        "sixteenth channel": ([[*[quiet] * 15, voice]], [(15, 2, 6)]),
        "very quiet": ([[voice / 200]], [(0, 2, 6)]),
        "no track": ([], []),
    }
    found = {
        name: speech_in(recording(tmp_path / "a.mov", *case[0])) for name, case in cases.items()
    }
    assert found == {name: expected for name, (_, expected) in cases.items()}


def test_speech_at_the_end_of_a_chunk_is_not_cut_or_repeated(tmp_path, say, monkeypatch):
    monkeypatch.setattr(clips, "_CHUNK_STEPS", 1250)  # 40 s
    video = recording(tmp_path / "a.mov", [sum(say(at, seconds=90) for at in (10, 38, 84))])
    assert speech_in(video, 90) == [(0, 10, 14), (0, 38, 42), (0, 84, 88)]


@pytest.mark.real_encoder
def test_lines_end_with_the_speech_and_wind_and_music_have_none(tmp_path, say):
    whisper, time = (
        transcriber.Transcriber(resolve("openai/whisper-base")),
        np.arange(SECONDS * RATE) / RATE,
    )
    wind = np.convolve(noise(), np.ones(200), "same")
    music = np.sin(2 * np.pi * 220 * 2 ** (np.floor(3 * time) * 7 % 12 / 12) * time) / 5

    def lines(samples):
        video = recording(tmp_path / "a.mov", [samples])
        return whisper.transcribe(video, SECONDS, lambda _: None).lines

    assert lines(wind) == lines(music) == []
    ((start, end, text),) = lines(say(2) + wind / 4)
    assert (start, end) == pytest.approx((2, 5.5), abs=0.3)
    assert "next year" in text
    first, second = lines(say(0) + say(9, "Please close the door."))
    assert (first.end, second.start) == pytest.approx((3.5, 9), abs=0.3)
    assert "close" in second.text


def test_a_line_that_whisper_runs_across_two_clips_is_split_by_its_words():
    timed = [(0.0, 0.5, " Good"), (0.5, 1.1, " night."), (1.1, 1.6, " Hello.")]
    words = [SimpleNamespace(start=start, end=end, word=text) for start, end, text in timed]
    segment = SimpleNamespace(text=" Good night. Hello.", words=words)
    whisper = object.__new__(transcriber.Transcriber)
    whisper._model = SimpleNamespace(
        model=SimpleNamespace(is_multilingual=True), transcribe=lambda *_, **__: ([segment], None)
    )
    two = [clips.Clip(at, np.zeros(16_000), np.arange(2, 9) / 10) for at in (5, 500)]
    assert list(whisper._lines(two, 600)) == [
        [(5.2, 5.432, " Good"), (5.5, 5.832, " night.")],
        [(500.2, 500.632, " Hello.")],
    ]


@pytest.mark.real_encoder
def test_loading_leaves_pytorch_its_threads(monkeypatch):
    before = torch.get_num_threads()
    monkeypatch.setattr(transcriber, "usable_cores", lambda: before + 1)
    transcriber.Transcriber(resolve("openai/whisper-base"))
    assert torch.get_num_threads() == before
