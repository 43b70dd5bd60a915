"""Loads the default encoder while the command line is still importing the rest of a search."""

from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text


def preload_default_encoder() -> None:
    vision_text.load_encoder(Encoders.named().image).preload_text()
