"""Generated data sets, in the annotation formats and feature layouts that d05915d read."""

import json

import h5py
import numpy as np

from release.samples import write_records

VIDEOS = [f"v{number}" for number in range(6)]
TRAIN, TEST = VIDEOS[:4], VIDEOS[4:]
QUERY = "a dog runs"
CLIPS, SECONDS = 8, 16
_ROWS = np.random.default_rng(0).standard_normal((CLIPS, 4), np.float32)


def write_features(root, patterns):
    """Only these files, so that a recipe fails if it looks for others. A qid is a video's name."""
    for pattern in patterns.split():
        for path in {root / pattern.format(video) for video in VIDEOS}:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".txt":
                path.write_text("dog 1 0 0\nruns 0 1 0\n")
            elif path.suffix == ".npy":
                np.save(path, _ROWS)
            elif path.suffix == ".npz":
                np.savez(path, features=_ROWS)
            else:
                with h5py.File(path, "w") as file:
                    file.update(dict.fromkeys(VIDEOS, _ROWS))


def write_annotations(root, kind, names):
    """The first file has the training videos, and any others the test videos."""
    for number, name in enumerate(names.split()):
        kind(root / name, TEST if number else TRAIN)


def json_lines(path, videos, **more):
    asked = {"query": QUERY, "duration": SECONDS, "relevant_windows": [[4, 8]]} | more
    write_records(path, [{"qid": video, "vid": video} | asked for video in videos])


def qvhighlights(path, videos):
    json_lines(path, videos, relevant_clip_ids=[2, 3], saliency_scores=[[4, 4, 3]] * 2)


def charades(path, videos):
    path.write_text("".join(f"{video} 4.0 8.0##{QUERY}\n" for video in videos))
    lengths = path.with_name(path.stem.replace("charades_sta", "Charades_v1") + ".csv")
    lengths.write_text("id,length\n" + "".join(f"{video},{SECONDS}\n" for video in videos))


def activitynet(path, videos):
    entry = {"duration": SECONDS, "timestamps": [[4, 8]], "sentences": [QUERY]}
    path.write_text(json.dumps(dict.fromkeys(videos, entry)))


def tacos(path, videos):
    entry = {"num_frames": 10 * SECONDS, "fps": 10, "timestamps": [[40, 80]], "sentences": [QUERY]}
    path.write_text(json.dumps({f"{video}.avi": entry for video in videos}))


def tvsum(path, videos):
    _rated(path, videos, title=QUERY, anno=[[5, 4]] * 2 + [[1, 2]] * (CLIPS - 2))


def youtube(path, videos):
    clips = [[20 * clip, 20 * clip + 20] for clip in range(CLIPS)]
    _rated(path, videos, match=[1] * 2 + [-1] * (CLIPS - 2), clip=clips)


def _rated(path, videos, **entry):
    entry |= {"domain": "dog", "frames": 10 * SECONDS, "fps": 10}
    path.write_text(json.dumps(dict.fromkeys([*videos, *TEST], entry)))
    path.with_name("splits.json").write_text(json.dumps({"dog": {"train": videos, "val": TEST}}))
