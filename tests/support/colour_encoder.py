"""An encoder that knows only the names of colours, so that the right answers are known."""

from concurrent.futures import Future

import numpy as np

from support.videos import COLOURS
from vidspan.core.features import QueryFeatures, l2_normalise
from vidspan.encoders import model_ref
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.encoders.vision_text import encoder as encoding
from vidspan.library.extraction.extractor import Extractor
from vidspan.media.images import ImageSpec

_NAMES = [*COLOURS, "anything else"]
_REFERENCE = 26  # further dimensions, which give the reference sentences a spread
WIDTH = len(_NAMES) + _REFERENCE


def embed_image(image):
    distance = np.abs(image[:, :, None].astype(float) - list(COLOURS.values())).sum(axis=-1)
    shares = (
        np.bincount(distance.argmin(axis=-1).ravel(), minlength=len(_NAMES)) / distance[..., 0].size
    )
    return np.append(shares, np.resize([0.2, -0.2], _REFERENCE))


class ColourEncoder:
    image_spec = ImageSpec(8, 8)

    def __init__(self, revision="1", on_image=lambda count: None, source=None):
        self.source = source or ModelRef("colours", revision)
        self.encoded = 0
        self.on_image = on_image

    def prepare(self, progress):
        pass

    def preload_text(self):
        pass

    def images(self):
        return self

    def submit(self, image):
        self.on_image(self.encoded)
        self.encoded += 1
        future = Future()
        future.set_result(embed_image(image))
        return future

    def encode_queries(self, sentences):
        axes = np.eye(WIDTH, dtype=np.float32)
        named = [next((i for i, n in enumerate(_NAMES) if n in s), len(COLOURS)) for s in sentences]
        return [
            QueryFeatures(l2_normalise(axes[i]), axes[len(_NAMES) :], text=sentence)
            for i, sentence in zip(named, sentences, strict=True)
        ]


def use_colour_encoder(monkeypatch):
    """It passes for another revision of the default, so the default model is `similarity`."""
    monkeypatch.setattr(model_ref, "_DEFAULT_REVISION", "colours")
    encoder = ColourEncoder(source=model_ref.Encoders.named().image)
    monkeypatch.setattr(encoding, "load_encoder", lambda _: encoder)
    return encoder


def extractor_with(encoder, monkeypatch, quality=None):
    monkeypatch.setattr(encoding, "load_encoder", lambda _: encoder)
    return Extractor(Encoders(encoder.source), quality)
