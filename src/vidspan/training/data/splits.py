"""Splits queries into training, validation and test sets."""

import tomllib
from collections.abc import Callable
from pathlib import Path

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.core.text import read_text
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import TIME_COLUMNS, Example
from vidspan.datasets.text_files import json_records
from vidspan.training.settings import DataSettings

Splits = dict[str, list[Example]]  # "train", and whichever of "validation" and "test" there are
_UMT_SPLITS = Path(__file__).with_name("umt_splits.toml")


def annotation_files(data: DataSettings) -> dict[str, Path]:
    names: dict[str, str | None] = {"train": data.train, "auxiliary": data.auxiliary}
    if not data.hold_out:
        names |= {"validation": data.validation, "test": data.test}
    return {split: data.annotation_folder / name for split, name in names.items() if name}


def uses_umt_split(data: DataSettings) -> bool:
    """Whether the shipped split applies. A splits.json in the folder takes its place."""
    is_default = data.dataset in ("tvsum", "youtube") and data.splits == "splits.json"
    return is_default and not (data.annotation_folder / "splits.json").exists()


def read_splits(data: DataSettings) -> Splits:
    files = annotation_files(data)
    if "test" in files and not files["test"].exists():
        warn(f"{files.pop('test')}: no such file, so this run scores no test split.")
    splits = {split: read_labelled(path) for split, path in files.items()}
    splits = {
        split: [e for e in read if not e.has_only_rejections] for split, read in splits.items()
    }
    auxiliary = splits.pop("auxiliary", [])
    if data.splits:
        train, test = _listed_videos(data, data.annotation_folder / data.splits)
        splits["test"] = [example for example in splits["train"] if example.video in test]
        splits["train"] = [example for example in splits["train"] if example.video in train]
    elif data.test_every:
        splits["train"], splits["test"] = _take_every(splits["train"], data.test_every, 0)
    if data.hold_out:
        train_part, held_out = _take_every(splits["train"], data.hold_out, data.fold)
        splits = {"train": train_part, "validation": held_out}
    if auxiliary:
        splits["train"] += _on_training_videos(auxiliary, splits["train"], files["auxiliary"])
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


def _on_training_videos(more: list[Example], train: list[Example], path: Path) -> list[Example]:
    videos = {example.video for example in train}
    if not (kept := [example for example in more if example.video in videos]):
        raise VidspanError(f"{path}: none of its queries is on a training video.")
    return kept


def _listed_videos(data: DataSettings, path: Path) -> tuple[set[str], set[str]]:
    if uses_umt_split(data):
        ids = tomllib.loads(_UMT_SPLITS.read_text("utf-8"))[str(data.dataset)]
        return set(ids["train"].split()), set(ids["test"].split())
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
