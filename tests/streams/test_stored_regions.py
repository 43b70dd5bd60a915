"""Regions that an earlier release stored."""

import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants

import vidspan
from vidspan.encoders.detector import detector
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.encoders.vision_text.encoder import VisionTextEncoder


@pytest.mark.real_encoder
def test_they_are_searched_while_the_detector_cannot_be_downloaded(tmp_path, monkeypatch):
    root = shutil.copytree(Path(__file__).parents[1] / "release" / "bf5835a", tmp_path / "copy")
    monkeypatch.setenv("VIDSPAN_HOME", str(root / "store"))
    VisionTextEncoder(Encoders.named().image).prepare()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(detector, "DETR", ModelRef("never/downloaded", "0" * 40))
    monkeypatch.setattr(detector, "load_detector", detector.Detector)
    with pytest.warns(vidspan.VidspanWarning, match="detector"):
        found = vidspan.find("a red square", root / "videos" / "camera.mp4", min_score=0)[0]
    assert (found.start, found.end) == pytest.approx((20, 24), abs=0.5)
    assert found.region
