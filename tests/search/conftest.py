import pytest

from benchmarks.common import distractors
from support import lookalike
from vidspan import Library
from vidspan.encoders.vision_text.encoder import VisionTextEncoder


@pytest.fixture
def planted(home, tmp_path, monkeypatch):
    """A library of generated features, which the default model searches for `lookalike.QUERY`."""
    monkeypatch.setattr(VisionTextEncoder, "prepare", lambda *_: None)
    monkeypatch.setattr(VisionTextEncoder, "encode_queries", lambda *_: [lookalike.QUERY])

    def plant(*videos):
        for number, video in enumerate(videos):
            features = lookalike.footage(*video, number) if isinstance(video, tuple) else video
            distractors.plant(features, tmp_path / f"{number}.mp4", home)
        library = Library(progress=False)
        library.index(tmp_path)
        return library

    return plant
