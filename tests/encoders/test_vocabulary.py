"""A tokenizer made for a few sentences gives the whole tokenizer's tokens."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from vidspan.encoders.runtime.manifest import MERGES
from vidspan.encoders.vision_text.references import REFERENCE_SENTENCES
from vidspan.encoders.vision_text.vocabulary import Vocabulary, save_tokenizer

WORDS = sorted(set(" ".join(REFERENCE_SENTENCES).split()))
PARTS = st.sampled_from([*WORDS, " ", " ", "<eos>", "<b>", "é", "\0", "'"]) | st.text(max_size=3)
KINDS = {
    "pieces": ({"byte_fallback": True, "fuse_unk": True}, pre_tokenizers.Metaspace()),
    "bytes": ({}, pre_tokenizers.ByteLevel()),
    "suffix": ({"end_of_word_suffix": "</w>"}, pre_tokenizers.Whitespace()),
    "prefix": ({"continuing_subword_prefix": "##"}, pre_tokenizers.Whitespace()),
}


@pytest.fixture(scope="module", params=KINDS)
def whole_and_saved(request, tmp_path_factory):
    settings, splitter = KINDS[request.param]
    whole = Tokenizer(models.BPE(unk_token="<unk>", **settings))
    whole.normalizer, whole.pre_tokenizer = normalizers.NFKC(), splitter
    affixes = {name: value for name, value in settings.items() if isinstance(value, str)}
    special = ["<unk>", "<eos>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(special_tokens=special, show_progress=False, **affixes)
    whole.train_from_iterator(REFERENCE_SENTENCES, trainer)
    whole.add_tokens(["<b>", "person"])
    whole.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    save_tokenizer(whole, folder := tmp_path_factory.mktemp("tokenizer"))
    assert (folder / MERGES).exists() == (request.param != "prefix")
    whole.encode_special_tokens = True
    return whole, Vocabulary(folder)


@given(st.lists(st.lists(PARTS, max_size=12).map("".join), min_size=1, max_size=3))
def test_the_tokens_are_the_same(whole_and_saved, sentences):
    whole, saved = whole_and_saved
    ours, right = (t.encode_batch(sentences) for t in (saved.tokenizer_for(sentences), whole))
    assert [encoding.ids for encoding in ours] == [encoding.ids for encoding in right]
