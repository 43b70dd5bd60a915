"""Tiny CLIP-like models with random weights, saved as transformers saves real ones."""

import json

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from vidspan.encoders.vision_text.references import REFERENCE_SENTENCES

IMAGE_SIZE, TEXT_LENGTH = 32, 16
MEAN, STD = [0.48, 0.45, 0.41], [0.27, 0.26, 0.28]
_LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


def save_tiny_model(folder, kind):
    """`kind` is "CLIP" or "Siglip"."""
    words = ["<pad>", "<eos>", "<unk>", *sorted(set(" ".join(REFERENCE_SENTENCES).split()))]
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<eos>"
    ).save_pretrained(folder)

    text = {"vocab_size": len(words), "max_position_embeddings": TEXT_LENGTH}
    config = getattr(transformers, f"{kind}Config")(
        text_config=_LAYERS | text | {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None},
        vision_config=_LAYERS | {"image_size": IMAGE_SIZE, "patch_size": 8},
    )
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}Model")(config).eval()
    model.save_pretrained(folder)
    settings = {"image_mean": MEAN, "image_std": STD, "do_center_crop": kind == "CLIP"}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model


def save_tiny_audio_model(folder, kind):
    """`kind` is "Whisper", "Wav2Vec2" or "AST"."""
    sizes = {
        "Whisper": {"d_model": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
        | {f"{side}_layers": 1 for side in ("encoder", "decoder")}
        | {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
        "Wav2Vec2": _LAYERS | {"conv_dim": [8] * 7, "feat_extract_norm": "layer"},
        "AST": _LAYERS | {"max_length": 100},
    }
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(**sizes[kind])
    getattr(transformers, f"{kind}Model")(config).save_pretrained(folder)
    settings = {"max_length": 100} if kind == "AST" else {}
    getattr(transformers, f"{kind}FeatureExtractor")(**settings).save_pretrained(folder)
    return folder
