"""Verifiers that run in this process."""

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

import vidspan
from vidspan import VidspanError, VidspanWarning
from vidspan.core.progress import SILENT
from vidspan.encoders import hub
from vidspan.encoders.verifier.built_in import BuiltInVerifier
from vidspan.encoders.verifier.interface import VerifierError
from vidspan.encoders.verifier.pretrained import PretrainedVerifier

_LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_WORDS = ["<unk>", "<image>", "Yes", "No", "red", "blue", *"abcdefghijklmn"]  # as many as are read
_TEMPLATE = "<image> {{ messages[0].content[1].text }}"


@pytest.fixture(scope="module")
def tiny_llava(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llava")
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(_WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.add_special_tokens(["<image>"])
    transformers.LlavaProcessor(
        image_processor=transformers.CLIPImageProcessorPil(size=16, crop_size=16),
        tokenizer=transformers.PreTrainedTokenizerFast(tokenizer_object=words),
        patch_size=8,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(**_LAYERS, image_size=16, patch_size=8),
        text_config=transformers.LlamaConfig(**_LAYERS, vocab_size=len(_WORDS)),
        image_token_index=1,
    )
    torch.manual_seed(0)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    return folder


def test_a_transformers_model_reads_both_the_frame_and_the_sentence(tiny_llava):
    verifier, (black, white) = PretrainedVerifier(str(tiny_llava)), np.full((2, 9, 9, 3), 0, "u1")
    white += 255
    asked = [(black, "red"), (white, "red"), (black, "blue"), (black, "red <image>")]
    answers = [verifier.log_odds(image, sentence) for image, sentence in asked]
    assert np.isfinite(answers).all()
    assert len(set(answers)) == len(asked)


@pytest.mark.usefixtures("colour_encoder")
def test_a_folder_verifies_a_search_and_one_without_a_model_is_a_note(tiny_llava, takes):
    moments = vidspan.find("red", takes, verify=tiny_llava, min_score=0, top=2)
    assert [moment.verified for moment in moments] == [True, True]
    with pytest.warns(VidspanWarning, match="there is no config.json"):
        assert len(vidspan.find("red", takes, verify=takes.parent)) == 3


def test_a_failed_import_is_reported_by_its_cause(monkeypatch):
    def load(self):
        raise ImportError("Could not import module 'Config'") from RuntimeError("a wrong build")

    monkeypatch.setattr(PretrainedVerifier, "_load", load)
    with pytest.raises(VerifierError, match="a wrong build"):
        PretrainedVerifier("owner/model").prepare(SILENT)


def test_the_built_in_one_fails_plainly_without_its_download(tmp_path, monkeypatch):
    def offline(name, revision, into):
        raise VidspanError("It could not be downloaded.") from OSError("no network")

    monkeypatch.setenv("VIDSPAN_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "snapshot", offline)
    with pytest.raises(VerifierError, match="no network"):
        BuiltInVerifier().prepare(SILENT)
