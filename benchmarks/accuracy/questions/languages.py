"""Scores the development questions in other languages beside their English twins, out of fold.

python -m benchmarks.accuracy.questions.languages VIDEOS
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy.questions import tables
from benchmarks.accuracy.questions.methods import Current
from benchmarks.accuracy.questions.sets import encoded, question_set
from benchmarks.common.questions import FOLDER, read_lines
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.metrics.search_report import compare_searches, score_search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    extractor = Extractor(Encoders.named())
    labelled = question_set("development", parser.parse_args().videos, extractor)
    records = read_lines(FOLDER / "development.jsonl")
    english = {record["qid"]: record["english"] for record in records if "english" in record}

    asked = [example for example in labelled.answerable if example.qid in english]
    twins = [replace(example, query=english[example.qid]) for example in asked]
    translated = replace(labelled, examples=twins, queries=encoded([*english.values()], extractor))
    model = Current("auto")
    own = list(model.alone(replace(labelled, examples=asked)))
    in_english = list(model.alone(translated))
    reports = {
        "Other languages": score_search(asked, own),
        "English": score_search(asked, in_english),
        "Difference": compare_searches(asked, own, in_english),
    }
    print(f"Right first, for {len(asked)} questions")
    for name, report in reports.items():
        print(f"{name}: {tables.cell(report.overall['right_first'], with_interval=True)}")


if __name__ == "__main__":
    main()
