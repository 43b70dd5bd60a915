"""Scores the default model with and without a second look, with each video searched alone.

python -m benchmarks.accuracy.questions.verifier VIDEOS [--test] [--every N]
    [--verify VERIFIER] [--verify-model NAME]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy.questions import tables
from benchmarks.accuracy.questions.methods import Current
from benchmarks.accuracy.questions.sets import question_set
from vidspan.api.verification import Verification
from vidspan.core.progress import stderr_progress
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.metrics.search_metrics import Outcomes, judge

_ANSWERED = 0.8  # of the questions that have an answer
_RESAMPLES = 1000


def listed_first(outcomes: Outcomes) -> dict[str, np.ndarray]:
    """For each query, whether it lists a right moment first, or a wrong one."""
    is_listed = outcomes.match_count > 0
    return {
        "Right": is_listed & outcomes.is_first_right,
        "Wrong": is_listed & ~outcomes.is_first_right,
    }


def change(before: np.ndarray, after: np.ndarray, scenes: list[str]) -> str:
    """In percent, with a 95% interval from a bootstrap over scenes."""
    _, scene_numbers = np.unique(scenes, return_inverse=True)
    old, new = (np.bincount(scene_numbers, counts) for counts in (before, after))
    drawn = np.random.default_rng(0).integers(len(old), size=(_RESAMPLES, len(old)))
    low, high = np.quantile(new[drawn].sum(axis=1) / old[drawn].sum(axis=1) - 1, [0.025, 0.975])
    return f"{after.sum() / before.sum() - 1:+.1%} [{low:+.1%}, {high:+.1%}]"


def refusals(outcomes: Outcomes) -> str:
    is_present = outcomes.true_count > 0
    is_refused = outcomes.best_score < np.quantile(outcomes.best_score[is_present], 1 - _ANSWERED)
    near_misses = is_refused[~is_present & outcomes.is_near_miss]
    return (
        f"{is_refused[~is_present].mean():.1%} of absent, {near_misses.mean():.1%} of near misses"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--test", action="store_true", help="Score the test split.")
    parser.add_argument("--every", type=int, default=1, help="Take every nth question.")
    parser.add_argument("--verify", default="auto")
    parser.add_argument("--verify-model")
    arguments = parser.parse_args()

    verification = Verification(arguments.verify, arguments.verify_model)
    extractor = Extractor(Encoders.named(), progress=stderr_progress())
    split = "test" if arguments.test else "development"
    labelled = question_set(split, arguments.videos, extractor)
    labelled = replace(labelled, examples=labelled.examples[:: arguments.every])
    examples, auto = labelled.examples, Current("auto")
    results = {
        auto: list(auto.alone(labelled)),
        Current("verified"): list(auto.verified(labelled, verification)),
    }
    tables.print_alone(split, examples, results, base=auto)
    tables.print_by_kind(split, examples, results)

    without, verified = (judge(examples, found, min_score=None) for found in results.values())
    scenes = [example.scene or example.video for example in examples]
    print()
    for name, before in listed_first(without).items():
        after = listed_first(verified)[name]
        print(f"{name} first: {before.sum()} to {after.sum()}, {change(before, after, scenes)}")
    print(f"Refused with {_ANSWERED:.0%} answered: {refusals(without)}")
    print(f"The same, verified: {refusals(verified)}")


if __name__ == "__main__":
    main()
