"""Scores `--match heard` on videos that have ESC-10's sounds over room tone.

    python -m benchmarks.accuracy.heard ESC10_FOLDER FOLDER [--folds 345]

Each video has five sounds of different classes, and is asked for all ten classes by name.
It also prints the logistic weights that fit these folds.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import vidspan
from benchmarks.common.sounds import RATE, esc10, write_with_sound
from vidspan.core.probability import logit
from vidspan.streams.sounds import retriever

_SECONDS = 50


def iou(one: tuple[float, float], other: tuple[float, float]) -> float:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return max(shared, 0) / (max(one[1], other[1]) - min(one[0], other[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("esc10", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", default="345")
    arguments = parser.parse_args()
    rng, by_class, results = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for name, samples in esc10(arguments.esc10, arguments.folds):
        by_class[name.lower()].append(samples)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    library, peaks = vidspan.Library(arguments.folder / "home", progress=False), []
    for number in range(min(map(len, by_class.values()))):
        for half, names in enumerate(rng.permutation(list(by_class)).reshape(2, 5)):
            mix, truth = rng.standard_normal(_SECONDS * RATE) * 0.002, {}
            for slot, name in enumerate(names):
                sound, first = by_class[name][number], round((10 * slot + 4 * rng.random()) * RATE)
                mix[first : first + len(sound)] += 0.5 * sound
                loud = np.flatnonzero(np.abs(sound) > 0.05 * np.abs(sound).max())
                truth[name] = tuple((first + loud[[0, -1]]) / RATE)
            video = arguments.folder / f"{arguments.folds}-{number}-{half}.mp4"
            if not video.exists():
                write_with_sound(video, mix)
            library.index(video, listen=True)
            for name in by_class:
                listed = library.search(name, within=video, match="heard", top=1)
                (best,) = library.search(name, within=video, match="heard", top=1, min_score=0)
                overlap = iou((best.start, best.end), truth[name]) if name in truth else 0
                peaks.append((best.score, overlap > 0))
                if name in truth:
                    results["found first, overlapping"].append(bool(listed) and overlap > 0)
                    results["found first, IoU 0.5"].append(bool(listed) and overlap >= 0.5)
                    guess = iou(truth[rng.choice(names)], truth[name])
                    results["one of its sounds at random"].append(guess >= 0.5)
                else:
                    results["absent refused"].append(not listed)
    for name, values in results.items():
        print(f"{name}: {np.mean(values):.1%} of {len(values)}")
    scores, are_right = np.array(peaks).T
    cosines = (logit(scores) - retriever._OFFSET) / retriever._SLOPE
    fitted = LogisticRegression(C=1e6).fit(cosines[:, None], are_right)
    print(f"offset {fitted.intercept_[0]:.1f}, slope {fitted.coef_[0, 0]:.1f}")


if __name__ == "__main__":
    main()
