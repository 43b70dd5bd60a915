import numpy as np
import pytest

from support.videos import RATE, shots, tone, write_video
from vidspan.media.audio import read_audio


def loud_tenths(path, duration, rate=RATE):
    samples = np.concatenate(list(read_audio(path, rate, 2, duration)))
    assert len(samples) == rate * 2 * np.ceil(duration / 2)
    return np.flatnonzero(np.abs(samples).reshape(-1, rate // 10).mean(axis=1) > 0.25).tolist()


@pytest.mark.parametrize("rate", [8000, RATE, 48000])
@pytest.mark.parametrize(("name", "offset"), [("a.mp4", 0), ("a.mkv", 0), ("a.ts", 600)])
def test_a_track_that_starts_late_and_ends_early_stays_in_step(tmp_path, name, offset, rate):
    audio = (offset + 3.5, tone(1.5))
    path = write_video(tmp_path / name, shots(("red", 7)), audio=audio, offset=offset)
    assert loud_tenths(path, 7, rate) == pytest.approx(list(range(35, 50)), abs=1)


def test_audio_beyond_the_video_is_left_out(tmp_path):
    path = write_video(tmp_path / "a.mp4", shots(("red", 2)), audio=(0, tone(9)))
    assert loud_tenths(path, 2) == list(range(20))


def test_no_track_is_silence(film):
    assert loud_tenths(film, 31) == []


def test_a_truncated_file_gives_what_it_has(tmp_path):
    path = write_video(tmp_path / "a.mkv", shots(("red", 8)), audio=(0, tone(8)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(loud_tenths(path, 8)) < 70
