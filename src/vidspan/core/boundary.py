"""The one check that keeps a server within the paths that it was given."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Boundary:
    """Some files and folders. A link that leads out of all of them is not followed."""

    roots: frozenset[str]  # with links resolved

    @classmethod
    def around(cls, paths: Iterable[str]) -> "Boundary":
        return cls(frozenset(map(os.path.realpath, paths)))

    def contains(self, path: str | Path) -> bool:
        real = Path(os.path.realpath(path))
        return not self.roots.isdisjoint(map(str, (real, *real.parents)))

    def outside(self, paths: Iterable[str]) -> list[str]:
        """Returns the paths that it does not contain, and resolves each folder only once."""
        contains_folder: Callable[[str], bool] = cache(self.contains)

        def is_plainly_inside(path: str) -> bool:
            return contains_folder(os.path.dirname(path)) and not os.path.islink(path)  # noqa: PTH114, PTH120 (faster than Path)

        return [path for path in paths if not (is_plainly_inside(path) or self.contains(path))]
