"""Builds a small tokenizer for each batch of sentences, so that a search starts quickly.

Loading the default's 580,000 merges takes 2.7 s, against 0.1 s for this. Byte-pair encoding only
joins neighbours, so a sentence needs only the merges whose results occur in it. Those are looked
up in a database. The tokens are exactly the whole tokenizer's.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from vidspan.encoders.runtime.manifest import MERGES, TOKENIZER

_MOST_PARAMETERS = 500  # of one SQL statement


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    description = json.loads(tokenizer.to_str())
    model = description["model"]
    # With such a prefix, a merge's result is not its parts joined.
    if model["type"] == "BPE" and not model["continuing_subword_prefix"]:
        ids = model["vocab"]
        rows = [(a + b, rank, ids[a + b], len(a)) for rank, (a, b) in enumerate(model["merges"])]
        with closing(sqlite3.connect(folder / MERGES)) as database, database:
            database.execute("DROP TABLE IF EXISTS merges")
            database.execute(
                "CREATE TABLE merges (token, rank, id, split, PRIMARY KEY (token, rank)) "
                "WITHOUT ROWID"
            )
            database.executemany("INSERT INTO merges VALUES (?, ?, ?, ?)", sorted(rows))
        merged = {row[0] for row in rows} - {t["content"] for t in description["added_tokens"]}
        model["vocab"], model["merges"] = {t: i for t, i in ids.items() if t not in merged}, []
        description["longest"] = max(map(len, ids))
    (folder / TOKENIZER).write_text(json.dumps(description), encoding="utf-8")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._merges = folder / MERGES
        self._description = json.loads((folder / TOKENIZER).read_bytes())
        self._longest = self._description.pop("longest", None)  # characters, if merges are apart
        self._unmerged = _tokenizer(self._description)

    def tokenizer_for(self, sentences: Sequence[str]) -> Tokenizer:
        if self._longest is None:
            return _tokenizer(self._description)
        pieces = [encoding.tokens for encoding in self._unmerged.encode_batch(list(sentences))]
        joined = {
            "".join(tokens[first:stop])
            for tokens in pieces
            for first in range(len(tokens))
            for stop in range(first + 1, min(first + self._longest, len(tokens)) + 1)
        }
        rows = sorted(self._look_up(list(joined)), key=lambda row: row[1])
        model = self._description["model"]
        added = [token["content"] for token in self._description["added_tokens"]]
        kept = {*joined, *added, model["unk_token"]} & model["vocab"].keys()
        ids = {t: model["vocab"][t] for t in kept} | {token: id_ for token, _, id_, _ in rows}
        merges = [(token[:split], token[split:]) for token, _, _, split in rows]
        merges = [pair for pair in merges if pair[0] in ids and pair[1] in ids]
        return _tokenizer(self._description | {"model": model | {"vocab": ids, "merges": merges}})

    def _look_up(self, tokens: list[str]) -> list[tuple[str, int, int, int]]:
        rows: list[tuple[str, int, int, int]] = []
        with closing(sqlite3.connect(self._merges)) as database:
            for first in range(0, len(tokens), _MOST_PARAMETERS):
                some = tokens[first : first + _MOST_PARAMETERS]
                marks = ",".join("?" * len(some))
                rows += database.execute(f"SELECT * FROM merges WHERE token IN ({marks})", some)
        return rows


def _tokenizer(description: dict[str, Any]) -> Tokenizer:
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.encode_special_tokens = True  # "<eos>" in a query is only text
    return tokenizer
