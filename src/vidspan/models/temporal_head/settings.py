"""The temporal head's settings: the `cues` section of a recipe."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from vidspan.core.settings import Dropout, Settings


class TemporalHeadSettings(Settings):
    width: PositiveInt = 64
    dilations: tuple[PositiveInt, ...] = (1, 2, 4, 1)  # one for each convolution
    embeddings: bool = False  # also read the frame and query embeddings
    words: NonNegativeInt = 0  # how many of the query's words become tokens
    word_choice: Literal["likeness", "first"] = "likeness"  # see `words.with_words`
    dropout: Dropout = 0.3  # of embeddings and audio
    edge_loss: NonNegativeFloat = 1.0
