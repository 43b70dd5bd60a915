"""Converted models must give what transformers gives."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from support.tiny_models import MEAN, PICTURE_SIZE, STD, TEXT_LENGTH, save_tiny_model
from vidspan import VidspanError, VidspanWarning
from vidspan.core.features import unit_length
from vidspan.encoders.encoder import Encoder
from vidspan.encoders.manifest import PICTURE_TOWER, TEXT_TOWER, TEXT_WEIGHTS, Manifest
from vidspan.encoders.picture_queue import PictureQueue
from vidspan.encoders.source import resolve
from vidspan.encoders.torch_runtime import PictureRuntime

PICTURES = np.random.default_rng(0).integers(0, 256, (35, PICTURE_SIZE, PICTURE_SIZE, 3), np.uint8)


class Tiny:
    def __init__(self, folder, kind):
        self.kind, self.folder, self.model = kind, folder, save_tiny_model(folder, kind)
        self.encoder = Encoder(resolve(str(folder)))

    def embed_pictures(self):
        pixels = torch.tensor((PICTURES / 255 - MEAN) / STD).float().permute(0, 3, 1, 2)
        return self.model.get_image_features(pixel_values=pixels).pooler_output.detach().numpy()

    def embed_sentences(self, sentences):
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(self.folder)
        text = tokenizer(sentences, padding="max_length", max_length=TEXT_LENGTH)
        mask = torch.tensor(text.attention_mask) if self.kind == "CLIP" else None
        output = self.model.get_text_features(torch.tensor(text.input_ids), attention_mask=mask)
        return unit_length(output.pooler_output.detach().numpy())


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDSPAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", params=["CLIP", "Siglip"])
def tiny(request, tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("model"), request.param)


def through(queue):
    return np.array([future.result() for future in list(map(queue.submit, PICTURES))])


def embeddings(encoder, sentences):
    return np.array([query.embedding for query in encoder.encode_queries(sentences)])


def test_pictures_on_the_processor(tiny):
    queue = tiny.encoder.pictures()
    tolerance = 1e-4 if queue.runtime.name.endswith("f32") else 0.02
    expected = unit_length(tiny.embed_pictures())
    assert unit_length(through(queue)) == pytest.approx(expected, abs=tolerance)


def test_pictures_through_the_runtime_for_gpus(tiny):
    manifest = Manifest.load(tiny.encoder.prepare())
    ours = through(PictureQueue(PictureRuntime(tiny.folder, manifest, "cpu")))
    assert ours == pytest.approx(tiny.embed_pictures(), abs=1e-4)


_AT_ONCE = """
import sys, threading
from pathlib import Path
import numpy as np
from vidspan.encoders import openvino_runtime

model, together = openvino_runtime._compile(Path(sys.argv[1]), {}), threading.Barrier(16)
pictures = np.zeros((1, 32, 32, 3), np.uint8)

sys.setswitchinterval(1e-6)  # without the lock, it then hangs every time

def encode(request):
    together.wait()
    openvino_runtime._infer(request, [pictures])
    print("done")

for _ in range(16):
    threading.Thread(target=encode, args=[model.create_infer_request()]).start()
"""


def test_the_very_first_pictures_may_come_from_several_threads(tiny):
    command = [sys.executable, "-c", _AT_ONCE, tiny.encoder.prepare() / PICTURE_TOWER]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.stdout.count("done"), ended.stderr) == (16, "")


def test_framing_follows_the_models_own_preprocessing(tiny):
    framing = tiny.encoder.framing
    assert (framing.width, framing.crop) == (PICTURE_SIZE, tiny.kind == "CLIP")


def test_sentences(tiny):
    sentences = ["a dog", "people are dancing on a stage", "zebra", *["a boat"] * 17]
    ours = embeddings(tiny.encoder, sentences)
    assert ours == pytest.approx(tiny.embed_sentences(sentences), abs=1e-3)


def test_a_long_query_is_cut_with_a_warning(tiny):
    with pytest.warns(VidspanWarning, match=f"cut to its first {TEXT_LENGTH} tokens"):
        ours = embeddings(tiny.encoder, ["a dog " * 100_000])
    assert ours == pytest.approx(tiny.embed_sentences(["a dog " * 7 + "a"]), abs=1e-3)


def test_a_folder_is_known_by_its_content(tiny, tmp_path):
    copy = shutil.copytree(tiny.folder, tmp_path / "copy")
    assert resolve(str(copy)).is_same_as(tiny.encoder.source)
    with torch.no_grad():
        trained = type(tiny.model).from_pretrained(copy)
        trained.vision_model.embeddings.patch_embedding.weight.add_(0.01)
        trained.save_pretrained(copy)
    assert not resolve(str(copy)).is_same_as(tiny.encoder.source)


def test_the_command_takes_a_folder(tiny, run, film):
    found = run("find", "a dog", film, "--encoder", tiny.folder, "--min-score", 0, "--json")
    assert found.status == 0
    assert all(0 <= m["start"] < m["end"] <= 31 for m in found.json["moments"])


@pytest.mark.parametrize("part", [TEXT_TOWER, f"{TEXT_WEIGHTS}/*"])
def test_a_damaged_conversion_says_what_to_delete(tiny, tmp_path, monkeypatch, part):
    converted = tiny.encoder.prepare()
    copy = shutil.copytree(converted, tmp_path / "encoders" / converted.name)
    next(copy.glob(part)).write_text("<net")
    monkeypatch.setenv("VIDSPAN_CACHE", str(tmp_path))
    with pytest.raises(VidspanError, match="Delete this folder"):
        Encoder(tiny.encoder.source).encode_queries(["a dog"])


def test_a_model_that_is_not_like_clip_is_refused(tmp_path):
    config = transformers.BertConfig(vocab_size=10, hidden_size=12, num_hidden_layers=1)
    transformers.BertModel(config).save_pretrained(tmp_path)
    with pytest.raises(VidspanError, match="does not embed both pictures and text"):
        Encoder(resolve(str(tmp_path))).prepare()
