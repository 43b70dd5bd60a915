"""Words what a search did not cover. Notes are part of every result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from vidspan.core.errors import warn

Kind = Literal[
    "offline",
    "changed",
    "unindexed",
    "unusable",
    "stream",
    "transcript",
    "not",
    "then",
    "refused",
    "verdicts",
    "undated",
    "other",
]
Remedies = Mapping[Kind, str]

_MAX_NAMES = 5
_MAX_WARNINGS = 10  # about files; in an archive they would bury the results


class Note(NamedTuple):
    text: str
    kind: Kind = "other"
    remedy: str = ""  # for the command line
    is_warning: bool = False  # whether something went wrong, so that Python warns of it too

    def worded(self, remedies: Remedies | None = None) -> str:
        """A front end with other controls gives its own `remedies`."""
        return f"{self.text} {(remedies or {}).get(self.kind, self.remedy)}".rstrip()


def named(names: Sequence[str]) -> str:
    rest = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(names: Sequence[object], noun: str = "video") -> str:
    """As in "2 videos were"."""
    return f"1 {noun} was" if len(names) == 1 else f"{len(names):,} {noun}s were"


def links_passed_over(links: Sequence[str]) -> str:
    return (
        f"{counted(links, 'link')} passed over, for leading out of the given paths: {named(links)}."
    )


def warn_of(problems: Iterable[str]) -> None:
    """Warns of the first few problems with files, and counts the rest."""
    distinct = list(dict.fromkeys(problems))
    for problem in distinct[:_MAX_WARNINGS]:
        warn(problem)
    if (rest := len(distinct) - _MAX_WARNINGS) > 0:
        warn(f"{rest} more warnings are about files. `vidspan status --files` lists them.")
