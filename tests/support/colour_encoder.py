"""An encoder that knows only the names of colours, so that the right answers are known."""

from concurrent.futures import Future

import numpy as np

from support.videos import COLOURS
from vidspan.core.features import QueryFeatures, unit_length
from vidspan.encoders import encoder as encoding
from vidspan.encoders import source
from vidspan.encoders.source import Source
from vidspan.media.pictures import Framing

_NAMES = [*COLOURS, "anything else"]
_EVERYDAY = 26  # further dimensions, which give the reference sentences a spread
WIDTH = len(_NAMES) + _EVERYDAY


def embed_picture(picture):
    distance = np.abs(picture[:, :, None].astype(float) - list(COLOURS.values())).sum(axis=-1)
    shares = (
        np.bincount(distance.argmin(axis=-1).ravel(), minlength=len(_NAMES)) / distance[..., 0].size
    )
    return np.append(shares, np.resize([0.2, -0.2], _EVERYDAY))


class ColourEncoder:
    framing = Framing(8, 8)

    def __init__(self, revision="1", on_picture=lambda count: None, source=None):
        self.source = source or Source("colours", revision)
        self.encoded = 0
        self.on_picture = on_picture

    def prepare(self, progress):
        pass

    def pictures(self):
        return self

    def submit(self, picture):
        self.on_picture(self.encoded)
        self.encoded += 1
        future = Future()
        future.set_result(embed_picture(picture))
        return future

    def encode_queries(self, sentences):
        axes = np.eye(WIDTH, dtype=np.float32)
        named = [next((i for i, n in enumerate(_NAMES) if n in s), len(COLOURS)) for s in sentences]
        return [QueryFeatures(unit_length(axes[i]), axes[len(_NAMES) :]) for i in named]


def use_colour_encoder(monkeypatch):
    """It passes for another revision of the default, so the default model is `similarity`."""
    monkeypatch.setattr(source, "_DEFAULT_REVISION", "colours")
    encoder = ColourEncoder(source=source.Encoders.named().picture)
    monkeypatch.setattr(encoding, "encoder_for", lambda _: encoder)
    return encoder
