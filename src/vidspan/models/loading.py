"""From what `--model` says to a grounder."""

from vidspan.core.errors import VidspanError, excerpt
from vidspan.models.grounder import Grounder
from vidspan.models.similarity.grounder import SimilarityGrounder


def load_grounder(model: str | None) -> Grounder:
    if model in (None, "similarity"):
        return SimilarityGrounder()
    raise VidspanError(f"There is no model {excerpt(model)}. The models are: similarity.")
