"""One stream's entries in a compact form, which is all of a catalogue that a search holds."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vidspan.library.catalogue.catalogue import StreamEntry

_COLUMNS = [("content", "S64"), ("name", "O"), ("seconds", "f8"), ("rows", "i4"), ("damage", "O")]


class StreamTable(Mapping[int, StreamEntry]):
    """Maps keys to entries, in the order given, in about a hundred bytes each."""

    def __init__(self, entries: Iterable[StreamEntry]) -> None:
        distinct, texts = {entry.key: entry for entry in entries}, dict[str, str]()
        rows = [
            (e.content, texts.setdefault(e.name, e.name), e.seconds, e.rows, e.damage)
            for e in distinct.values()
        ]
        self._keys, self._table = np.array(list(distinct), np.int64), np.array(rows, _COLUMNS)
        self._order = np.argsort(self._keys)
        self.seconds, self.rows = self._table["seconds"], self._table["rows"]

    def __getitem__(self, key: int) -> StreamEntry:
        at = np.searchsorted(self._keys, key, sorter=self._order)
        if at == len(self) or self._keys[number := self._order[at]] != key:
            raise KeyError(key)
        content, name, *rest = self._table[number].item()
        return StreamEntry(content.decode(), name, None, *rest)

    def rows_of(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """The number of rows in each of these streams, which it must have."""
        return self.rows[self._order[np.searchsorted(self._keys, keys, sorter=self._order)]]

    def __iter__(self) -> Iterator[int]:
        return map(int, self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    @cached_property
    def keys_with_damage(self) -> list[int]:
        keys: list[int] = self._keys[self._table["damage"] != ""].tolist()
        return keys

    @cached_property
    def keys_with_rows(self) -> frozenset[int]:
        """A stream may be empty, as are the regions of a video whose camera moves."""
        return frozenset(self._keys[self.rows > 0].tolist())
