"""The words of an English query that a sentence embedding blurs: who, what colour, how many, when.

Other words, and other languages, count only through the embedding.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from vidspan.models.content_words import content_words


def _table(**synonyms: str) -> dict[str, str]:
    return {word: value for value, words in synonyms.items() for word in words.split()}


PEOPLE = _table(
    man="man men guy guys gentleman male",
    woman="woman women lady ladies female girl girls",
    child="child children kid kids toddler baby boy boys",
)
SUBJECTS = dict.fromkeys(PEOPLE, "person") | _table(
    person="person people someone somebody anyone anybody nobody human humans pedestrian "
    "pedestrians worker workers customer customers visitor visitors crowd",
    car="car cars taxi suv vehicle vehicles traffic",
    truck="truck trucks lorry van vans",
    bus="bus buses",
    bicycle="bicycle bicycles bike bikes cyclist cyclists",
    motorcycle="motorcycle motorcycles motorbike scooter",
    train="train tram",
    boat="boat boats ship",
    dog="dog dogs puppy",
    cat="cat cats kitten",
    bird="bird birds",
    horse="horse horses",
)
VEHICLES = frozenset({"car", "truck", "bus"})
COLOURS = _table(grey="grey gray silver", brown="brown beige") | {
    name: name for name in ("black", "white", "red", "blue", "green", "yellow", "orange", "pink")
}
POSES = _table(
    upright="stands standing walks walking runs running",
    sitting="sits sitting seated",
    lying="lies lying falls falling fell fallen collapses",
)
COUNTS = _table(several="two three four five pair couple both several group crowd many")
_CLOTHES = frozenset(
    _table(clothes="clothes clothing shirt top jacket coat dress suit sweater jumper hoodie")
)
_NEGATIONS = frozenset({"no", "nobody", "nothing", "without"})
_EMPTY = frozenset({"empty", "deserted", "vacant", "unoccupied"})

Order = Literal["first", "later", "last"]
_ORDERS: dict[Order, str] = {
    "first": "intro introduction opening first initially beginning",
    "last": "finally ends end ending last lastly final credits finishes finished outro eventually",
    "later": "then next after afterwards another again second third fourth later continues",
}


@dataclass(frozen=True)
class Words:
    coverage: float  # how much of the query its claims stand for: 1 in "a red car"
    # The values that the query names, by family of rival descriptions. See `rivals.FAMILIES`.
    claims: dict[str, set[str]] = field(default_factory=dict)
    is_negated: bool = False  # as in "no cars"
    says_empty: bool = False  # which may describe the scene, or a thing such as a bottle
    order: Order | None = None


def parse(sentence: str) -> Words:
    words = re.findall(r"\w+", sentence.lower().replace("no one", "nobody"))

    def named(table: dict[str, str]) -> set[str]:
        return {table[word] for word in words if word in table}

    subjects = named(SUBJECTS)
    claims = {"subject": subjects, "people": named(PEOPLE)}
    if subjects == {"person"}:
        claims |= {"clothes": set(_colours(words)), "pose": named(POSES), "crowd": named(COUNTS)}
    elif subjects and subjects <= VEHICLES:
        claims |= {"paint": set(_colours(words)), "traffic": named(COUNTS)}
    order = next((key for key, text in _ORDERS.items() if set(text.split()) & set(words)), None)
    claims = {family: values for family, values in claims.items() if values}
    return Words(
        min(len(claims) / max(len(content_words(sentence)), 1), 1.0),
        claims,
        is_negated=_is_negated(words),
        says_empty=not _EMPTY.isdisjoint(words),
        order=order,
    )


def _colours(words: list[str]) -> Iterator[str]:
    """Yields the subject's colours, as in "a red car" or "a man in red", but not "a red door"."""
    for number, word in enumerate(words):
        following = words[number + 1 : number + 3]
        is_of_subject = any(w in _CLOTHES or SUBJECTS.get(w) in VEHICLES for w in following)
        stands_alone = not following or following[0] in POSES or following[0] in ("is", "and")
        if word in COLOURS and (is_of_subject or stands_alone):
            yield COLOURS[word]


def _is_negated(words: list[str]) -> bool:
    """True of "a street with no cars", but not of "a man with no hat"."""
    first = next((n for n, word in enumerate(words) if word in _NEGATIONS), None)
    if first is None or any(word in SUBJECTS for word in words[:first]):
        return False
    return words[first] == "nothing" or any(word in SUBJECTS for word in words[first : first + 3])
