"""Converted models must match transformers' outputs."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
import torch
import transformers

from support.converting import convert_here
from support.tiny_models import IMAGE_SIZE, MEAN, STD, TEXT_LENGTH, save_tiny_model
from vidspan import VidspanError, VidspanWarning
from vidspan.core.features import l2_normalise
from vidspan.encoders.model_ref import resolve
from vidspan.encoders.runtime import quantisation
from vidspan.encoders.runtime.batch_queue import BatchQueue
from vidspan.encoders.runtime.manifest import IMAGE_TOWER, TEXT_TOWER, TEXT_WEIGHTS, Manifest
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.encoders.vision_text.torch_runtime import ImageRuntime

IMAGES = np.random.default_rng(0).integers(0, 256, (35, IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)


class Tiny:
    def __init__(self, folder, kind):
        self.kind, self.folder, self.model = kind, folder, save_tiny_model(folder, kind)
        self.encoder = VisionTextEncoder(resolve(str(folder)))
        with patch("vidspan.encoders.runtime.cache.run_converter", convert_here):
            self.encoder.prepare()

    def embed_images(self):
        pixels = torch.tensor((IMAGES / 255 - MEAN) / STD).float().permute(0, 3, 1, 2)
        return self.model.get_image_features(pixel_values=pixels).pooler_output.detach().numpy()

    def embed_sentences(self, sentences):
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(self.folder)
        text = tokenizer(sentences, padding="max_length", max_length=TEXT_LENGTH)
        mask = torch.tensor(text.attention_mask) if self.kind == "CLIP" else None
        output = self.model.get_text_features(torch.tensor(text.input_ids), attention_mask=mask)
        return l2_normalise(output.pooler_output.detach().numpy())


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDSPAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", params=["CLIP", "Siglip"])
def tiny(request, tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("model"), request.param)


def through(queue):
    return np.array([future.result() for future in list(map(queue.submit, IMAGES))])


def embeddings(encoder, sentences):
    return np.array([query.embedding for query in encoder.encode_queries(sentences)])


def test_images_on_the_cpu(tiny):
    queue = tiny.encoder.images()
    tolerance = 1e-4 if queue.runtime.name.endswith("f32") else 0.02
    expected = l2_normalise(tiny.embed_images())
    assert l2_normalise(through(queue)) == pytest.approx(expected, abs=tolerance)


def test_images_in_int8_which_another_encoder_gets_only_on_request(tiny, monkeypatch):
    assert not tiny.encoder.images().runtime.name.endswith("int8")
    monkeypatch.setattr(quantisation, "_MIN_TOKENS", 2)
    monkeypatch.setenv("VIDSPAN_PRECISION", "int8")
    queue = VisionTextEncoder(tiny.encoder.source).images()
    errors = l2_normalise(through(queue)) - l2_normalise(tiny.embed_images())
    assert queue.runtime.name.endswith("int8")
    assert 1e-4 < np.abs(errors).max() < 0.05
    # If OpenVINO did not recognise the pattern, it would compute the same in float32.
    nodes = (node.get_rt_info() for node in queue.runtime._model.get_runtime_model().get_ops())
    kinds = [[node[key].astype(str) for key in ("layerType", "runtimePrecision")] for node in nodes]
    assert ["Convolution", "u8"] in kinds


def test_an_unknown_precision_is_refused(tiny, monkeypatch):
    monkeypatch.setenv("VIDSPAN_PRECISION", "int4")
    with pytest.raises(VidspanError, match=r"^VIDSPAN_PRECISION is .int4.\. Give one of"):
        VisionTextEncoder(tiny.encoder.source).images()


def test_images_through_the_runtime_for_gpus(tiny):
    manifest = Manifest.load(tiny.encoder.prepare())
    ours = through(BatchQueue(ImageRuntime(tiny.folder, manifest, "cpu")))
    assert ours == pytest.approx(tiny.embed_images(), abs=1e-4)


_AT_ONCE = """
import sys, threading
from pathlib import Path
import numpy as np
from vidspan.encoders.runtime import openvino_runtime

model, together = openvino_runtime._compile(Path(sys.argv[1]), {}), threading.Barrier(16)
images = np.zeros((1, 32, 32, 3), np.uint8)

sys.setswitchinterval(1e-6)  # without the lock, it then hangs every time

def encode(request):
    together.wait()
    openvino_runtime._infer(request, [images])
    print("done")

for _ in range(16):
    threading.Thread(target=encode, args=[model.create_infer_request()]).start()
"""


def test_the_very_first_images_may_come_from_several_threads(tiny):
    command = [sys.executable, "-c", _AT_ONCE, tiny.encoder.prepare() / IMAGE_TOWER]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.stdout.count("done"), ended.stderr) == (16, "")


def test_framing_follows_the_models_own_preprocessing(tiny):
    image_spec = tiny.encoder.image_spec
    assert (image_spec.width, image_spec.crop) == (IMAGE_SIZE, tiny.kind == "CLIP")


def test_sentences(tiny):
    sentences = ["a dog", "people are dancing on a stage", "zebra", *["a boat"] * 17]
    ours = embeddings(tiny.encoder, sentences)
    assert ours == pytest.approx(tiny.embed_sentences(sentences), abs=1e-3)


def test_sentences_from_many_threads_each_get_their_own_embedding(tiny):
    sentences = ["a dog", "people are dancing on a stage", "a boat"] * 20
    with ThreadPoolExecutor(20) as pool:
        ours = np.vstack(list(pool.map(lambda one: embeddings(tiny.encoder, [one]), sentences)))
    assert ours == pytest.approx(tiny.embed_sentences(sentences), abs=1e-3)


def test_a_long_query_is_cut_with_a_warning(tiny):
    with pytest.warns(VidspanWarning, match=f"cut to its first {TEXT_LENGTH} tokens"):
        ours = embeddings(tiny.encoder, ["a dog " * 100_000])
    assert ours == pytest.approx(tiny.embed_sentences(["a dog " * 7 + "a"]), abs=1e-3)


def test_a_folder_is_known_by_its_content(tiny, tmp_path):
    copy = shutil.copytree(tiny.folder, tmp_path / "copy")
    assert resolve(str(copy)).is_same_model(tiny.encoder.source)
    with torch.no_grad():
        trained = type(tiny.model).from_pretrained(copy)
        trained.vision_model.embeddings.patch_embedding.weight.add_(0.01)
        trained.save_pretrained(copy)
    assert not resolve(str(copy)).is_same_model(tiny.encoder.source)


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
        VisionTextEncoder(tiny.encoder.source).encode_queries(["a dog"])


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_compiled_graph_that_was_cut_off_is_compiled_again(tiny, share):
    expected = embeddings(VisionTextEncoder(tiny.encoder.source), ["a dog"])
    files = list(tiny.encoder.prepare().glob("compiled/*.blob"))
    assert files
    for file in files:
        content = file.read_bytes()
        file.unlink(), file.write_bytes(content[: round(share * len(content))])
    assert (embeddings(VisionTextEncoder(tiny.encoder.source), ["a dog"]) == expected).all()


def test_a_model_that_is_not_like_clip_is_refused(tmp_path):
    config = transformers.BertConfig(vocab_size=10, hidden_size=12, num_hidden_layers=1)
    transformers.BertModel(config).save_pretrained(tmp_path)
    with pytest.raises(VidspanError, match="does not embed both images and text"):
        VisionTextEncoder(resolve(str(tmp_path))).prepare()
