"""Regions that an earlier release stored."""

import shutil
from pathlib import Path

import pytest

import vidspan
from vidspan.core.errors import ModelUnavailableError
from vidspan.encoders.detector.detector import Detector


@pytest.mark.real_encoder
def test_they_are_searched_until_the_video_gains_tracks(tmp_path, monkeypatch):
    def offline(*_):
        raise ModelUnavailableError("The detector cannot be downloaded.")

    root = shutil.copytree(Path(__file__).parents[1] / "release" / "bf5835a", tmp_path / "copy")
    monkeypatch.setenv("VIDSPAN_HOME", str(root / "store"))
    monkeypatch.setattr(Detector, "prepare", offline)
    with pytest.warns(vidspan.VidspanWarning, match="detector"):
        found = vidspan.find("a red square", root / "videos" / "camera.mp4", min_score=0)[0]
    assert (found.start, found.end) == pytest.approx((20, 24), abs=0.5)
    assert found.region
