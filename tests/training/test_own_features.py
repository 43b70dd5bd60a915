"""A benchmark's recipe on the benchmark's own videos, and its model on a new file."""

import json

import numpy as np
import pytest

from support.tiny_models import save_tiny_model
from support.videos import COLOURS, shots, write_video
from vidspan.core.features import VideoFeatures
from vidspan.datasets.features.layouts import Layout
from vidspan.datasets.features.resampled import even_clips

pytestmark = pytest.mark.usefixtures("colour_encoder")


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    """Films of four colours, in Charades-STA's format, which gives no durations."""
    folder, generator = tmp_path_factory.mktemp("benchmark"), np.random.default_rng(0)
    for split, count in (("train", 8), ("test", 2)):
        lines = []
        for name in (f"{split}{number}" for number in range(count)):
            colours, lengths = generator.permutation(list(COLOURS))[:4], generator.integers(4, 8, 4)
            frames = shots(*zip(colours, lengths, strict=True), rate=2)
            write_video(folder / f"{name}.mp4", frames, rate=2)
            spans = zip(lengths.cumsum() - lengths, lengths.cumsum(), colours, strict=True)
            lines += [f"{name} {start} {end}##{colour}" for start, end, colour in spans]
        (folder / f"charades_sta_{split}.txt").write_text("\n".join(lines))
    save_tiny_model(folder / "text", "CLIP")
    return folder


def settings(benchmark):
    return f"data.annotations={benchmark}", f"data.text={benchmark / 'text'}", "train.pictures=1"


def test_a_model_trained_on_videos_searches_a_file(run, benchmark, out, tmp_path):
    data = f"data.root={benchmark}", "data.train=charades_sta_train.txt", *settings(benchmark)
    schedule = "train.epochs=40", "train.batch_size=8", "train.learning_rate=3e-3"
    trained = run("train", "matching-videos", *data, *schedule, "--out", out)
    assert (trained.status, "warning" in trained.err) == (0, False)
    film = shots(("grey", 5), ("red", 6), ("green", 5), ("blue", 6), rate=2)
    film = write_video(tmp_path / "unseen.mp4", film, rate=2)
    for query, span in (("red", (5, 11)), ("blue", (16, 22))):
        best = run("find", query, film, "--model", out, "--json").json["moments"][0]
        assert (best["start"], best["end"]) == pytest.approx(span, abs=1.5)
    # Far longer than any in training, so it is searched in segments.
    long = shots(("grey", 40), ("green", 30), ("red", 6), ("blue", 20), rate=2)
    long = write_video(tmp_path / "long.mp4", long, rate=2)
    found = run("find", "red", long, "--model", out, "--json").json["moments"]
    # Which scale wins varies with the seed and CPU. Only segments give moments of a shot's length.
    assert found[0]["start"] < 71.5 < 74.5 < found[0]["end"] < found[0]["start"] + 48
    assert min(m["end"] - m["start"] for m in found) < 10


@pytest.mark.parametrize("recipe", ["demaformer-charades", "msdetr-charades"])
def test_a_papers_recipe_predicts_alike_from_videos_and_from_extracted_files(
    run, benchmark, out, tmp_path, recipe
):
    run("extract", benchmark, "--out", features := tmp_path / "features")
    data = "data.layout=extracted", f"data.root={features}", *settings(benchmark)
    assert (
        run("train", recipe, *data, "model.size=small", "train.epochs=1", "--out", out).status == 0
    )
    labels, files = benchmark / "charades_sta_test.txt", [*(out / "predictions").iterdir()]
    for source in (("--videos", benchmark), ("--features", features)):
        files.append(tmp_path / f"{source[0][2:]}.jsonl")
        assert run("predict", labels, *source, "--model", out, "--out", files[-1]).status == 0
    in_training, *later = (
        np.array(
            [json.loads(line)["pred_relevant_windows"][0] for line in f.read_text().splitlines()]
        )
        for f in files
    )
    np.testing.assert_allclose(later, [in_training] * 2, atol=0.01)


def test_a_clip_is_the_mean_of_what_is_shown_during_it():
    edges = np.array([0, 0.25, 2.5, 4])
    video = VideoFeatures(np.eye(3, dtype=np.float32), edges[:-1], edges)
    even = even_clips(video, Layout(video="{video}"))
    assert even.edges.tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(
        even.embeddings, [[0.25, 0.75, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]]
    )
    assert len(even_clips(video, layout := Layout(video="{video}", max_clips=2)).times) == 2
    assert len(even_clips(video, layout, longest=1).times) == 4
