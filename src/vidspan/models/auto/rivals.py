"""Tests what a query claims against rival descriptions, such as "a red car" against "a white car".

The two sentences have almost the same embedding, so both match either car well. Which of the two
matches better is reliable.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.models.auto import words

_SEEN = ("a photo of a {}", "a {} seen by a security camera")
_POSES = {"upright": ("standing", "walking"), "lying": ("falling down", "lying on the floor")}
_COUNTS = {"one": ("one",), "several": ("two", "a group of")}


def _family(values: Mapping[str, str], *templates: str) -> dict[str, list[list[str]]]:
    return {v: [[template.format(v) for template in templates]] for v in sorted({*values.values()})}


def _counted(one: str, many: str) -> dict[str, list[list[str]]]:
    nouns = {"one": one, "several": many}
    return {v: [[f"a photo of {n} {nouns[v]}"] for n in names] for v, names in _COUNTS.items()}


# Each value has one or more descriptions. Each of these is the mean embedding of some sentences.
FAMILIES = {
    "subject": _family(words.SUBJECTS, *_SEEN),
    "people": _family(words.PEOPLE, *_SEEN),
    "clothes": _family(words.COLOURS, "a person in {} clothes"),
    "paint": _family(words.COLOURS, "a {} car"),
    "pose": {
        value: [[f"a person {pose}"] for pose in _POSES.get(value, (value,))]
        for value in sorted({*words.POSES.values()})
    },
    "crowd": _counted("person", "people"),
    "traffic": _counted("car", "cars"),
}
COUNTED = ("crowd", "traffic")


class Rivals:
    def __init__(self, embeddings: dict[str, Floats]) -> None:
        """`embeddings` holds (descriptions, dim) under each "family.value"."""
        self.embeddings = embeddings

    @classmethod
    def encode(cls, encode: Callable[[Sequence[str]], Floats]) -> "Rivals":
        return cls(
            {
                f"{family}.{value}": l2_normalise(np.array([encode(s).sum(0) for s in described]))
                for family, values in FAMILIES.items()
                for value, described in values.items()
            }
        )

    def margins(self, images: Floats, family: str, claimed: set[str]) -> Floats:
        """How much nearer each image is to a claimed value than to any other, as a cosine."""
        cosines = {
            value: (images @ self.embeddings[f"{family}.{value}"].T).max(axis=1)
            for value in FAMILIES[family]
        }
        rivals = [cosine for value, cosine in cosines.items() if value not in claimed]
        best = np.max([cosines[value] for value in claimed], axis=0)
        return np.asarray(best - np.max(rivals or [best], axis=0))
