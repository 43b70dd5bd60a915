"""The `cues` section of a recipe."""

from pydantic import NonNegativeFloat, PositiveInt

from vidspan.core.settings import Dropout, Settings


class CueSettings(Settings):
    width: PositiveInt = 64
    dilations: tuple[PositiveInt, ...] = (1, 2, 4, 1)  # one for each convolution
    embeddings: bool = False  # also read the pictures' and the query's own embeddings
    dropout: Dropout = 0.3  # of embeddings and sound
    edge_loss: NonNegativeFloat = 1.0
