"""Features in each toolkit's layout."""

import h5py
import numpy as np
import pytest

from support.tiny_models import save_tiny_model
from vidspan import VidspanError
from vidspan.datasets.example import Example
from vidspan.datasets.features.arrays import align_rows, fit_rows
from vidspan.datasets.features.benchmark import BenchmarkFeatures, describe_faults
from vidspan.datasets.features.glove import glove_tokens
from vidspan.datasets.features.layouts import Layout, known_layout

EXAMPLE = Example(7, "A dog, running!", "v1", duration=8.0)
GLOVE = "a 1 0 0\ndog 0 2 0\n. . . 9 9 9\ndog name@host 9 9 9\n"


def save(path, rows=4, width=2, value=1.0, key="features"):
    path.parent.mkdir(parents=True, exist_ok=True)
    array = np.full((rows, width), value, np.float16)
    if path.suffix == ".hdf5":
        with h5py.File(path, "a") as file:
            file[key] = array
    elif path.suffix == ".npz":
        np.savez(path, **{key: array, "pooler_output": array[0]})
    else:
        np.save(path, array)


def read(root, layout):
    features = BenchmarkFeatures(Layout(**layout), root, [EXAMPLE])
    assert features.faults([EXAMPLE]) == []
    return features.video(EXAMPLE), features.query(EXAMPLE).tokens


def test_moment_detr_normalises_trims_and_adds_endpoints(tmp_path):
    save(tmp_path / "slowfast_features/v1.npz", rows=5, width=4, value=3)
    save(tmp_path / "clip_features/v1.npz", width=1, value=-2)
    save(tmp_path / "clip_text_features/qid7.npz", rows=3, width=4, key="last_hidden_state")
    video, tokens = read(tmp_path, known_layout("moment-detr", "qvhighlights"))
    assert video.embeddings[1].tolist() == [0.5, 0.5, 0.5, 0.5, -1, 0.25, 0.5]
    assert video.edges.tolist() == [0, 2, 4, 6, 8]
    assert tokens.vectors.tolist() == [[0.5] * 4] * 3


@pytest.mark.parametrize(
    ("dataset", "name", "key"), [("charades", "qid7", "last_hidden_state"), ("tvsum", "7", "token")]
)
def test_lighthouse_puts_clip_first(tmp_path, dataset, name, key):
    save(tmp_path / "clip/v1.npz", width=1, value=-2)
    save(tmp_path / "slowfast/v1.npz", width=1)
    save(tmp_path / f"clip_text/{name}.npz", key=key)
    video, _ = read(tmp_path, known_layout("lighthouse", dataset))
    assert video.embeddings[0, :2].tolist() == [-1, 1]


def test_umt_has_audio_and_is_not_normalised(tmp_path):
    save(tmp_path / "video_features/v1_rgb.npy", value=3)
    save(tmp_path / "video_features/v1_opt.npy", value=5)
    save(tmp_path / "audio_features/v1.npy", rows=5, width=3)
    video, _ = read(tmp_path, known_layout("umt", "youtube"))
    assert (video.embeddings[0].tolist(), video.audio.shape) == ([3, 3, 5, 5], (4, 3))


@pytest.mark.parametrize(
    ("layout", "dataset", "file", "key"),
    [
        ("2d-tan", "charades", "vgg_rgb_features.hdf5", "v1"),
        ("2d-tan", "tacos", "tall_c3d_features.hdf5", "v1.avi"),
        ("2d-tan", "activitynet", "sub_activitynet_v1-3.c3d.hdf5", "v1/c3d_features"),
        ("ms-detr", "tacos", "i3d.hdf5", "v1"),
        ("vslnet", "tacos", "v1.npy", None),
    ],
)
def test_layouts_with_glove(tmp_path, write, layout, dataset, file, key):
    save(tmp_path / file, width=6, key=key)
    write(GLOVE, known_layout(layout, dataset)["text"])
    video, tokens = read(tmp_path, known_layout(layout, dataset))
    assert video.embeddings.shape == (4, 6)
    assert tokens.words == ("a", "dog", "running")
    assert tokens.vectors.tolist() == [[1, 0, 0], [0, 2, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a 1 0 0\ndog 0 2", "line 2"), ("dog nan 1", "line 1"), ("x 1", "none of")],
)
def test_a_faulty_glove_file(write, content, cause):
    with pytest.raises(VidspanError, match=cause):
        glove_tokens(write(content), ["a dog"])


def test_a_transformers_model_gives_a_vector_for_each_token(tmp_path):
    save_tiny_model(tmp_path / "text", "CLIP")
    save(tmp_path / "v1.npy")
    short, long = (Example(n, q, "v1") for n, q in enumerate(["a dog", "a dog runs around"]))
    layout = Layout(video="{video}.npy", text="text")
    alone, together = (
        BenchmarkFeatures(layout, tmp_path, e).query(short).tokens for e in ([short], [long, short])
    )
    assert (alone.words, alone.vectors.shape) == (("a", "dog", "<eos>"), (3, 32))
    np.testing.assert_array_equal(alone.vectors, together.vectors)


def test_a_long_video_is_averaged_down_and_not_cut_short(tmp_path):
    np.save(tmp_path / "v1.npy", np.arange(8.0)[:, None])
    video, _ = read(tmp_path, {"video": "{video}.npy", "max_clips": 2, "centre": True})
    assert (video.embeddings.tolist(), video.edges.tolist()) == ([[-2], [2]], [0, 4, 8])


def test_fitting_and_aligning_rows():
    assert fit_rows(np.arange(2.0), 4).tolist() == [0, 0, 1, 1]
    assert align_rows(np.arange(4.0), 5).tolist() == [0, 1, 2, 3, 3]
    assert align_rows(np.arange(6.0), 2).tolist() == [1, 4]


def test_all_faults_are_reported_at_once(tmp_path, write):
    names = ["fine", "also-fine", "missing", "wide", "uneven", "nan", "cut"]
    for name in set(names) - {"missing"}:
        save(tmp_path / f"a/{name}.npy", rows=20, width=2 + (name == "wide"))
        save(tmp_path / f"b/{name}.npy", rows=9 if name == "uneven" else 20)
    save(tmp_path / "a/nan.npy", value=np.nan)
    write((tmp_path / "a/cut.npy").read_bytes()[:150], "a/cut.npy")
    examples = [Example(name, "q", name, 8.0) for name in names]
    layout = Layout(video=["a/{video}.npy", "b/{video}.npy"])
    faults = BenchmarkFeatures(layout, tmp_path, examples).faults(examples)
    assert {video for video, _ in faults} == set(names[2:])
    message = describe_faults(faults)
    assert message.count("missing.npy: no such file") == 2
    for cause in (
        "width 5, not 4",
        "20 in a/{video}.npy, 9 in b",
        "finite floats",
        "cannot be read",
    ):
        assert cause in message
