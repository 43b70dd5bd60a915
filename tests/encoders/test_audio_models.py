import numpy as np
import pytest

from support.tiny_models import save_tiny_audio_model, save_tiny_model
from support.videos import shots, tone, write_video
from vidspan import VidspanError
from vidspan.encoders.audio.encoder import AudioEncoder
from vidspan.encoders.model_ref import resolve


@pytest.mark.filterwarnings("ignore:At least one mel filter")
@pytest.mark.parametrize("kind", ["Whisper", "Wav2Vec2", "AST"])
def test_each_audio_shows_in_the_rows_of_its_own_seconds(tmp_path, film, kind):
    encoder = AudioEncoder(resolve(str(save_tiny_audio_model(tmp_path / "model", kind))))
    video = write_video(tmp_path / "a.mp4", shots(("red", 40)), audio=(33, tone(3)))
    rows = encoder.encode(video, 40, lambda seconds: None)
    assert rows.shape == (40, 32)
    assert {33, 34, 35} <= {*np.flatnonzero(rows.any(axis=1))} <= {*range(32, 37)}
    higher = write_video(tmp_path / "b.mp4", shots(("red", 40)), audio=(33, tone(3, 2000)))
    assert not np.allclose(
        encoder.encode(higher, 40, lambda seconds: None)[34], rows[34], atol=1e-4
    )
    assert not encoder.encode(film, 31, lambda seconds: None).any()


def test_a_model_that_takes_no_audio_is_refused(tmp_path):
    save_tiny_model(tmp_path, "CLIP")
    with pytest.raises(VidspanError, match="Give a transformers audio model"):
        AudioEncoder(resolve(str(tmp_path)))
