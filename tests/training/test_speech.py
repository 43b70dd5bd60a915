"""Whisper on real speech. eSpeak NG spoke the sample: two sentences, from 1 s and from 6 s."""

import json
from pathlib import Path

import av
import numpy as np
import pytest

import vidspan
from support.videos import RATE, shots, write_video
from vidspan.core.progress import SILENT
from vidspan.encoders.audio.transcriber import Transcriber
from vidspan.training.data.raw_video import load_videos
from vidspan.training.recipe import load_recipe

pytestmark = [pytest.mark.real_encoder, pytest.mark.usefixtures("colour_encoder")]
WHISPER = "openai/whisper-tiny"


def spoken():
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(Path(__file__).parent / "samples" / "speech.ogg")) as source:
        frames = [part for frame in source.decode(audio=0) for part in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def test_a_transcript_pretrains_a_model_and_is_stored(run, tmp_path, out, monkeypatch):
    (talks := tmp_path / "talks").mkdir()
    for name, colour, delay in (("a", "red", 0), ("b", "blue", 32)):
        frames = shots(("grey", delay + 5), (colour, 6), rate=2)
        write_video(talks / f"{name}.mp4", frames, rate=2, audio=(delay, spoken()))
    settings = [f"data.videos={talks}", f"data.transcriber={WHISPER}", f"data.sound={WHISPER}"]
    settings += ["train.epochs=1", "train.pictures=0"]
    assert run("train", "pretrain-speech", *settings, "--out", out).status == 0
    lines = (out / "predictions" / "validation-last.jsonl").read_text().splitlines()
    first, second = (json.loads(line)["query"].lower() for line in lines)
    assert ("in the street" in first, "a man rides" in second) == (True, True)

    monkeypatch.delattr(Transcriber, "transcribe")
    data = load_videos(load_recipe("pretrain-speech", settings).data, SILENT)
    windows = np.concatenate([example.windows for example in data.features.examples])
    expected = [[1, 3.4], [6, 8.5], [33, 35.4], [38, 40.5]]
    np.testing.assert_allclose(windows, expected, atol=0.5)


@pytest.mark.usefixtures("meanings")
def test_a_transcript_is_searched(run, tmp_path):
    write_video(tmp_path / "talk.mp4", shots(("grey", 11), rate=2), rate=2, audio=(0, spoken()))
    assert run("index", tmp_path, "--transcriber", WHISPER).status == 0
    (moment,) = vidspan.find("a man rides", tmp_path, match="said")
    assert (moment.start, moment.end) == pytest.approx((6, 8.5), abs=0.5)
