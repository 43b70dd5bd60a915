"""Splits queries into training, validation and test sets."""

from collections.abc import Callable
from pathlib import Path

from vidspan.core.errors import VidspanError, some_of
from vidspan.core.text import read_text
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import TIME_COLUMNS, Example
from vidspan.datasets.text_files import json_records
from vidspan.training.settings import DataSettings

Splits = dict[str, list[Example]]  # "train", and whichever of "validation" and "test" there are


def read_splits(data: DataSettings) -> Splits:
    folder = Path(data.annotations or data.root)
    files = {"train": data.train, "validation": data.validation, "test": data.test}
    if data.hold_out:
        files = {"train": data.train}
    splits = {split: read_labelled(folder / name) for split, name in files.items() if name}
    splits = {split: [e for e in read if e.rejected is None] for split, read in splits.items()}
    if data.splits:
        train, test = _listed_videos(folder / data.splits)
        splits["test"] = [example for example in splits["train"] if example.video in test]
        splits["train"] = [example for example in splits["train"] if example.video in train]
    elif data.test_every:
        splits["train"], splits["test"] = _take_every(splits["train"], data.test_every, 0)
    if data.hold_out:
        train_part, held_out = _take_every(splits["train"], data.hold_out, data.fold)
        splits = {"train": train_part, "validation": held_out}
    if data.categories:
        if unknown := sorted({*data.categories} - {e.category for e in splits["train"]}):
            raise VidspanError(f"data.categories: no training query is of {some_of(unknown)}.")
        splits = filter_splits(splits, lambda example: example.category in data.categories)
    splits = {split: examples[: data.limit] for split, examples in splits.items()}
    return filter_splits(splits, bool)  # raises if one is empty


def filter_splits(splits: Splits, predicate: Callable[[Example], bool]) -> Splits:
    kept = {split: list(filter(predicate, examples)) for split, examples in splits.items()}
    for split, examples in kept.items():
        if not examples:
            raise VidspanError(f"No query is left for the {split} split. Check the data settings.")
    return kept


def read_labelled(path: Path) -> list[Example]:
    examples = read_annotations(path)
    labels = ((e.qid, (e.windows, e.ratings, e.rejected)) for e in examples)
    if unlabelled := [qid for qid, kinds in labels if all(kind is None for kind in kinds)]:
        raise VidspanError(
            f"{path}: there is no label for qid {some_of(unlabelled)}. {TIME_COLUMNS}."
        )
    return examples


def _listed_videos(path: Path) -> tuple[set[str], set[str]]:
    try:
        ((_, categories),) = json_records(path, read_text(path))
        train, test = ({*(v for c in categories.values() for v in c[k])} for k in ("train", "val"))
    except (ValueError, KeyError, TypeError):
        raise VidspanError(
            f'{path}: expected {{"CATEGORY": {{"train": [ids], "val": [ids]}}, ...}}.'
        ) from None
    if both := sorted(train & test, key=str):
        raise VidspanError(f"{path}: {some_of(both)} is listed for both training and testing.")
    return train, test


def _take_every(examples: list[Example], step: int, first: int) -> tuple[list[Example], ...]:
    """Splits off every `step`th video of each category, by id. Returns (rest, taken)."""
    taken = set()
    for category in {example.category for example in examples}:
        taken |= {*sorted({e.video for e in examples if e.category == category})[first::step]}
    return tuple([e for e in examples if (e.video in taken) is side] for side in (False, True))
