"""Annotations in JSON: a record for each query, or one object with an entry for each video."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vidspan.core.errors import BadValueError, excerpt
from vidspan.datasets import fields
from vidspan.datasets.annotations import highlights, labels
from vidspan.datasets.example import CLIP_SECONDS, Example, Protocol
from vidspan.datasets.fields import Record
from vidspan.datasets.text_files import at, json_records


def read_json(path: Path, text: str) -> list[Example]:
    examples: list[Example] = []
    entries, places = dict[labels.Key, labels.Entry](), dict[labels.Key, str]()
    for location, record in json_records(path, labels.without_cut_off_save(path, text)):
        if {labels.VERSION_KEY, "sha256"} <= record.keys():
            with at(path, location):
                entry = labels.parse_entry(record, entries)
            entries[entry.key], places[entry.key] = entry, location
            if not entry:
                del entries[entry.key]
        elif record and all(isinstance(entry, dict) for entry in record.values()):
            for video, about in record.items():
                with at(path, f"video {excerpt(video)}"):
                    examples += _parse_video(video, about)
        else:
            with at(path, location):
                examples.append(_parse_query(record, default_qid=len(examples)))
    for key, entry in entries.items():
        with at(path, places[key]):
            own = entry.as_example()
            parsed = _parse_query(entry.record(), len(examples))  # with keys that the user added
        windows = None if own.windows is None else parsed.windows
        known = {"content": own.content, "rejected": own.rejected, "is_complete": own.is_complete}
        examples.append(replace(parsed, windows=windows, **known))  # type: ignore[arg-type]
    return examples


def _parse_query(record: Record, default_qid: int) -> Example:
    """Parses a record in the format of Moment-DETR and Lighthouse."""
    if "pred_relevant_windows" in record or "pred_saliency_scores" in record:
        raise BadValueError("this is a prediction. Give the annotations here")
    duration = None if record.get("duration") is None else fields.duration(record["duration"])
    windows = ratings = None
    if record.get("relevant_windows") is not None:
        windows = fields.windows(record["relevant_windows"], '"relevant_windows"')
    if record.get("saliency_scores") is not None:
        ratings = highlights.qvhighlights_ratings(record, duration)
    elif record.get("label") is not None and windows is None:
        ratings = highlights.label_ratings(record, "label")
        if ratings.protocol is Protocol.TVSUM:
            duration = CLIP_SECONDS * len(ratings.values)  # its "duration" counts clips
    return Example(
        qid=fields.identifier(record, "qid") if "qid" in record else default_qid,
        query=fields.sentence(fields.required(record, "query"), '"query"'),
        video=str(fields.identifier(record, "vid")),
        duration=duration,
        windows=windows,
        ratings=ratings,
        category=str(record.get("domain") or ""),
        kind=fields.optional_name(record, "kind"),
        scene=fields.optional_name(record, "scene"),
        near_miss=fields.flag(record, "near_miss"),
    )


def _parse_video(video: str, entry: Record) -> list[Example]:
    if "sentences" in entry:
        return list(_parse_sentences(video, entry))
    # UMT's files. TVSum's query is the video's title, and YouTube's is its category.
    category = str(entry.get("domain") or "")
    if "anno" in entry:
        query = fields.sentence(fields.required(entry, "title"), '"title"')
        ratings = highlights.label_ratings(entry, "anno")
    elif "match" in entry:
        query = fields.sentence(fields.required(entry, "domain"), '"domain"')
        ratings = highlights.youtube_ratings(entry["match"], entry.get("clip"), entry.get("frames"))
    else:
        raise BadValueError('there is no "sentences", "anno" or "match". Give an annotation file')
    duration = _frames_to_seconds(entry, "frames") if {"frames", "fps"} <= entry.keys() else None
    return [Example(video, query, video, duration, ratings=ratings, category=category)]


def _parse_sentences(video: str, entry: Record) -> Iterator[Example]:
    """Parses ActivityNet Captions (times in seconds) or TACoS (times in frames)."""
    stamps = fields.required(entry, "timestamps")
    if "num_frames" in entry:
        video, duration = video.removesuffix(".avi"), _frames_to_seconds(entry, "num_frames")
        stamps = (fields.pairs(stamps, '"timestamps"') / float(entry["fps"])).tolist()
    else:
        duration = fields.duration(fields.required(entry, "duration"))
    windows, sentences = fields.windows(stamps, '"timestamps"'), entry["sentences"]
    if not isinstance(sentences, list) or len(sentences) != len(windows):
        raise BadValueError(f'"sentences" must list one for each of the {len(windows)} timestamps')
    for index, sentence in enumerate(sentences):
        query = fields.sentence(sentence, f"sentence {index + 1}")
        yield Example(f"{video}_{index}", query, video, duration, windows[index : index + 1])


def _frames_to_seconds(entry: Record, key: str) -> float:
    rate = fields.positive(fields.required(entry, "fps"), '"fps"')
    return fields.duration(fields.positive(entry[key], f'"{key}"') / rate, "the length")
