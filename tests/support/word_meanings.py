"""A model of meaning that knows a few synonyms, so that the right answers are known."""

import re
import zlib

import numpy as np

from vidspan.core.features import l2_normalise

_SYNONYMS = {"automobile": "car", "purchased": "bought", "danke": "thanks"}


class WordMeanings:
    def __init__(self):
        self.encoded = []

    def encode(self, sentences):
        self.encoded += sentences
        counts = np.zeros((len(sentences), 512))
        for row, sentence in zip(counts, sentences, strict=True):
            for word in re.findall(r"\w+", sentence.lower()):
                row[zlib.crc32(_SYNONYMS.get(word, word).encode()) % len(row)] += 1
        return l2_normalise(counts)
