"""Runs the recipes whose features are unavailable, at full size, for a few steps.

    python -m benchmarks.speed.full_size ANNOTATIONS

ANNOTATIONS has the folders qvhighlights, charades, activitynet and tacos, with the benchmarks' own
files. The features are generated noise in each recipe's layout, so the scores mean nothing. This
shows that a recipe runs, and what time and memory it takes.
"""

import argparse
import re
import tempfile
from pathlib import Path

import h5py
import numpy as np

from benchmarks.common.measuring import measure
from vidspan.datasets.features.layouts import file_for
from vidspan.training.data.splits import read_splits
from vidspan.training.recipe import load_recipe

_QUERIES = 64  # of each split
# The dimension of each folder's features, and its rows per second; text has none.
_SHAPES = {
    "slowfast_features": (2304, 0.5),
    "clip_features": (512, 0.5),
    "pann_features": (2048, 0.5),
    "clip_text_features": (512, 0),
    "clip_sub_features": (512, 0),
    "rgb_features": (4096, 6),
    "opt_features": (4096, 6),
    "audio_features": (2048, 6),
    "i3d.hdf5": (1024, 2),
}
_CHARADES = ["data.train=charades_train_release.jsonl", "data.test=charades_test_release.jsonl"]
# The folder of each recipe's annotations, and changes that avoid the files that are often absent.
RECIPES = {
    "demaformer-qvhighlights-asr": ("qvhighlights", ["data.train=highlight_train_release.jsonl"]),
    "demaformer-qvhighlights": ("qvhighlights", ["data.test=none"]),
    "msdetr-qvhighlights": ("qvhighlights", ["data.test=none"]),
    "demaformer-activitynet": ("activitynet", ["data.validation=none"]),
    "demaformer-tacos": ("tacos", []),
    "demaformer-charades": ("charades", _CHARADES),
    "msdetr-charades": ("charades", _CHARADES),
    "msdetr-activitynet": ("activitynet", ["data.validation=none"]),
    "msdetr-tacos": ("tacos", []),
}


def generate_features(recipe: str, changes: list[str]) -> None:
    data, generator = load_recipe(recipe, changes).data, np.random.default_rng(0)
    root, examples = Path(data.root), [e for split in read_splits(data).values() for e in split]
    patterns = [*data.video, *data.audio, data.text]
    if data.text.endswith(".txt"):
        words = sorted({word for e in examples for word in re.findall(r"\w+", e.query.lower())})
        lines = (" ".join([word, *map(str, generator.normal(size=300))]) for word in words)
        (root / patterns.pop()).write_text("\n".join(lines), encoding="utf-8")
    for pattern in patterns:
        dim, rate = _SHAPES[Path(pattern).parts[0]]
        for (path, video), example in {
            (file_for(e, pattern, root), e.video): e for e in examples
        }.items():
            count = round(rate * example.duration) or len(example.query.split()) + 2
            rows = generator.standard_normal((count, dim), np.float32)
            path.parent.mkdir(exist_ok=True)
            if path.suffix == ".hdf5":
                with h5py.File(path, "a") as file:
                    file[video] = rows
            elif path.suffix == ".npz":
                np.savez(path, **{"features" if rate else "last_hidden_state": rows})
            else:
                np.save(path, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    annotations = parser.parse_args().annotations
    with tempfile.TemporaryDirectory() as runs:
        for recipe, (folder, extra) in RECIPES.items():
            with tempfile.TemporaryDirectory() as root:
                changes = [f"data.root={root}", f"data.annotations={annotations / folder}", *extra]
                changes += [f"data.limit={_QUERIES}", "train.epochs=1", "train.pictures=1"]
                if recipe == "demaformer-qvhighlights":
                    changes.append(f"train.start_from={Path(runs, f'{recipe}-asr')}")
                generate_features(recipe, changes)
                cost = measure(
                    "-m", "vidspan", "train", recipe, *changes, "--out", Path(runs, recipe)
                )
            print(f"{recipe:28} {cost}", flush=True)


if __name__ == "__main__":
    main()
