"""Predictions, in the submission format of QVHighlights."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidspan.core.errors import BadValueError, VidspanError, excerpt, some_of
from vidspan.core.spans import Floats
from vidspan.core.text import read_text
from vidspan.datasets import fields
from vidspan.datasets.example import Example, QueryId
from vidspan.datasets.fields import Record
from vidspan.datasets.text_files import at, json_records

WINDOWS = "pred_relevant_windows"
SALIENCY = "pred_saliency_scores"
MATCHES = "pred_matches"  # vidspan's addition to the format
MATCHES_LISTED = 20  # as by `find --top 20`, which event F1 is defined on


@dataclass(frozen=True, eq=False)
class Prediction:
    qid: QueryId
    windows: Floats | None  # (n, 3): start, end and score, in the order listed
    saliency: Floats | None  # (clips,)
    query: str | None = None
    video: str | None = None
    matches: Floats | None = None  # (n, 3): what `find` lists. Empty: no match. None: not known.


def format_predictions(predictions: Iterable[Prediction]) -> bytes:
    lines = []
    for prediction in predictions:
        record: Record = {"qid": prediction.qid, "query": prediction.query, "vid": prediction.video}
        arrays = {
            WINDOWS: prediction.windows,
            MATCHES: prediction.matches,
            SALIENCY: prediction.saliency,
        }
        for key, values in arrays.items():
            if values is not None:
                record[key] = values.round(4).tolist()
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def read_predictions(path: Path, examples: list[Example]) -> list[Prediction]:
    """Returns one prediction per example, in order. Both must cover the same queries."""
    by_qid: dict[str, Prediction] = {}
    for location, record in json_records(path, read_text(path)):
        with at(path, location):
            prediction = _parse(record)
            if by_qid.setdefault(str(prediction.qid), prediction) is not prediction:
                raise BadValueError(f"qid {excerpt(prediction.qid)} is repeated. Keep one")

    wanted = {str(example.qid): example for example in examples}
    missing = [qid for qid in wanted if qid not in by_qid]
    extra = [qid for qid in by_qid if qid not in wanted]
    wrong = [q for q, p in by_qid.items() if q in wanted and not _is_same_video(p, wanted[q])]
    if not (missing or extra or wrong):
        return [by_qid[qid] for qid in wanted]
    if paired := _pair_by_text(by_qid.values(), examples):
        return paired
    problems = {"no prediction": missing, "no annotation": extra, "another video": wrong}
    listed = "; ".join(f"{what} for qid {some_of(qids)}" for what, qids in problems.items() if qids)
    raise VidspanError(
        f"{path}: the queries differ from the annotations' ({listed}). "
        "Give the annotations that the predictions were made from."
    )


def _is_same_video(prediction: Prediction, example: Example) -> bool:
    return prediction.video is None or Path(prediction.video).stem == Path(example.video).stem


def _pair_by_text(predictions: Iterable[Prediction], examples: list[Example]) -> list[Prediction]:
    """Pairs by video and sentence, as copies of a benchmark number their queries differently."""
    unpaired = defaultdict(list)
    for prediction in predictions:
        unpaired[prediction.video, prediction.query].append(prediction)
    try:
        paired = [unpaired[example.video, example.query].pop(0) for example in examples]
    except IndexError:
        return []
    return [] if any(unpaired.values()) else paired


def _parse(record: Record) -> Prediction:
    windows = _scored_windows(record, WINDOWS)
    saliency = None
    if record.get(SALIENCY) is not None:
        saliency = fields.numbers(record[SALIENCY], f'"{SALIENCY}"', (None,), "a list of numbers")
    if windows is None and saliency is None:
        raise BadValueError(
            f'there is neither "{WINDOWS}" nor "{SALIENCY}". '
            "Give the predictions first, and then the annotations"
        )
    query, video = (
        None if record.get(k) is None else fields.tidy(str(record[k])) for k in ("query", "vid")
    )
    return Prediction(
        qid=fields.identifier(record, "qid"),
        windows=windows,
        saliency=saliency,
        query=query and fields.plainly_spaced(query),
        video=video,
        matches=_scored_windows(record, MATCHES),
    )


def _scored_windows(record: Record, key: str) -> Floats | None:
    if record.get(key) is None:
        return None
    wanted = "a list of [start, end, score]"
    windows = fields.numbers(record[key], f'"{key}"', (None, 3), wanted)
    if np.count_nonzero(windows[:, 0] > windows[:, 1]):
        raise BadValueError(f'a window in "{key}" ends before it starts. Give {wanted}')
    return windows
