import numpy as np
import pytest

import vidspan
from support.videos import RATE, shots, tone, write_video
from vidspan.core.features import l2_normalise
from vidspan.streams.sounds import stream

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


class Pitches:
    """Hears a low tone or a high one."""

    def encode_sounds(self, clips, rate):
        hertz = [np.abs(np.fft.rfft(clip)).argmax() * rate / len(clip) for clip in clips]
        return np.array([[h < 1000, h > 1000, 0] for h in hertz], np.float32)

    def encode_text(self, text):
        return l2_normalise(np.array([text == "hum", text == "whistle", 0.1], np.float32))


def with_sound(path, samples):
    return write_video(path, shots(("red", len(samples) / RATE)), audio=(0, samples))


def heard(query, video):
    return [(m.start, m.end, m.matched) for m in vidspan.find(query, video, match="heard")]


def test_each_sound_is_one_moment(run, tmp_path, film, monkeypatch):
    monkeypatch.setattr(stream, "load_clap", Pitches)
    parts = tone(4, 200), tone(14, 3000), tone(2, 200)
    video = with_sound(tmp_path / "a.mp4", np.concatenate(parts))
    run("index", video)
    assert "vidspan index --listen" in run("find", "hum", "--match", "heard").err
    assert sorted(heard("hum", video)) == [(0, 4, ("heard",)), (18, 20, ("heard",))]
    assert heard("whistle", video) == [(4, 18, ("heard",))]
    assert heard("thunder", video) == heard("hum", film) == []


@pytest.mark.real_encoder
def test_clap_tells_a_beep_from_noise(tmp_path):
    noise = np.random.default_rng(0).standard_normal(4 * RATE, np.float32) / 10
    video = with_sound(tmp_path / "a.mp4", np.concatenate([noise, tone(4, 1000)]))
    assert heard("a sine wave beep", video) == [(4, 8, ("heard",))]
    assert heard("a dog barks", video) == []
