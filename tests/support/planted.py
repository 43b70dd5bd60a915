"""A generated task with a known answer: the query names a thing, which is seen in one window.

Another thing is seen in another window, so a model must use the query to do well.
"""

import json

import numpy as np
import torch

from vidspan import nn

THINGS = ["dog", "cat", "car", "boat"]
WIDTH = 12
TINY = {
    "demaformer": {"width": 16, "heads": 2, "encoder_layers": 1, "decoder_layers": 1},
    "msdetr": {
        "width": 16,
        "heads": 2,
        "frames": 32,
        "encoder": "RB",
        "decoder_layers": 2,
        "templates": 6,
        "roi_bins": 3,
    },
}
NO_CHANCE = {
    "demaformer": {"dropout": 0, "video_dropout": 0, "text_dropout": 0},
    "msdetr": {"dropout": 0, "masked_words": 0},
}
_LOOKS = 2 * np.eye(WIDTH, dtype=np.float32)


def scene(generator):
    """A clip a second: the features, the thing asked for, and its window."""
    clips = int(generator.integers(16, 25))
    video = 0.2 * generator.standard_normal((clips, WIDTH), np.float32)
    things, windows = generator.permutation(len(THINGS))[:2], []
    for thing, half in zip(things, generator.permutation(2), strict=True):
        length = int(generator.integers(3, 7))
        start = int(half * (clips // 2) + generator.integers(clips // 2 - length + 1))
        video[start : start + length] += _LOOKS[thing]
        windows.append([start, start + length])
    return video, int(things[0]), windows[0]


def write_planted(root, train=8, test=4):
    """Features in VSLNet's layout, labels, and a recipe for each model."""
    generator = np.random.default_rng(0)
    root.mkdir(parents=True, exist_ok=True)
    for split, count in (("train", train), ("test", test)):
        records = []
        for number in range(count):
            video, thing, window = scene(generator)
            np.save(root / f"{split}{number}.npy", video)
            record = {
                "vid": f"{split}{number}",
                "query": f"A {THINGS[thing]}.",
                "domain": "ab"[number % 2],
            }
            records.append(record | {"duration": len(video), "relevant_windows": [window]})
        (root / f"{split}.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = (" ".join([w, *map(str, _LOOKS[n])]) for n, w in enumerate([*THINGS, "a"]))
    (root / "glove.840B.300d.txt").write_text("\n".join(lines))
    for name, settings in TINY.items():
        model = "\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
        (root / f"{name}.toml").write_text(
            f'extends = "parts/{name}"\n[model]\n{model}\n'
            f'[data]\nroot = {json.dumps(str(root))}\nlayout = "vslnet"\n'
            'train = "train.jsonl"\ntest = "test.jsonl"\n'
            '[train]\nepochs = 2\nbatch_size = 4\npictures = 0\naccelerator = "cpu"\n'
            'precision = "32-true"\n'
        )
    return root


WIDTHS = nn.Widths(video=7, text=5, audio=3, vocabulary=9)


def random_batch(lengths=(11, 6, 40), tokens=(2, 5, 4), seed=0):
    """The padding is noise too, so that anything that reads it shows."""
    torch.manual_seed(seed)
    count, clips, longest = len(lengths), max(lengths), max(tokens)
    inputs = nn.Inputs(
        torch.randn(count, clips, WIDTHS.video),
        torch.tensor(lengths),
        torch.randn(count, longest, WIDTHS.text),
        torch.tensor(tokens),
        torch.randn(count, clips, WIDTHS.audio),
        torch.randint(WIDTHS.vocabulary, (count, longest)),
    )
    windows = torch.rand(count, 3, 2).sort().values
    counts = torch.tensor([1, 0, 3][:count])
    return inputs, nn.Targets(windows, counts, torch.rand(count, clips).round())


def alone(inputs, targets, index):
    """One query of a batch, without its padding."""
    one, clips, tokens = [index], inputs.video_lengths[index], inputs.text_lengths[index]
    return (
        nn.Inputs(
            inputs.video[one, :clips],
            inputs.video_lengths[one],
            inputs.text[one, :tokens],
            inputs.text_lengths[one],
            inputs.audio[one, :clips],
            inputs.words[one, :tokens],
        ),
        nn.Targets(
            targets.windows[one, : max(targets.window_counts[index], 1)],
            targets.window_counts[one],
            targets.saliency[one, :clips],
        ),
    )


def assert_same_with_gradients(fast, literal, leaves, tolerance=1e-9):
    torch.testing.assert_close(fast, literal, atol=tolerance, rtol=tolerance)
    direction = torch.randn_like(fast)
    gradients = (
        torch.autograd.grad(y, leaves, direction, retain_graph=True) for y in (fast, literal)
    )
    torch.testing.assert_close(*gradients, atol=tolerance, rtol=tolerance)
