"""Runs any vision-language model of transformers, on the GPU if there is one."""

import threading
from typing import Any

import torch
import transformers
from PIL import Image

from vidspan.core.errors import reason
from vidspan.core.progress import SILENT, Progress
from vidspan.encoders.model_ref import resolve
from vidspan.encoders.runtime.devices import find_gpu, has_bf16
from vidspan.encoders.runtime.loaded_models import LOADING_LOCK
from vidspan.encoders.runtime.pretrained import load_pretrained
from vidspan.encoders.verifier.interface import Verifier, VerifierError, question, yes_against_no
from vidspan.media.images import Pixels

_RIVALS = 20  # the likeliest first tokens, as a server would give


class PretrainedVerifier(Verifier):
    def __init__(self, name: str) -> None:
        self.name = name
        self._model: Any = None
        self._processor: Any = None
        self._lock = threading.RLock()

    def prepare(self, progress: Progress) -> None:
        with self._lock:
            if self._model is None:
                with progress.task("Loading the verifier"):
                    try:
                        self._load()
                    except Exception as error:  # each model's code raises its own kinds
                        raise VerifierError(reason(_first_cause(error))) from error

    def log_odds(self, image: Pixels, sentence: str) -> float:
        self.prepare(SILENT)
        try:
            with self._lock, torch.inference_mode():
                tokens = self._first_tokens(image, question(sentence))
        except Exception as error:
            raise VerifierError(reason(error)) from error
        if (log_odds := yes_against_no(tokens)) is None:
            raise VerifierError("it would say neither yes nor no")
        return log_odds

    def _load(self) -> None:
        folder, device = resolve(self.name).fetch(), find_gpu() or "cpu"
        with LOADING_LOCK:
            model = load_pretrained(
                folder,
                model_class=transformers.AutoModelForImageTextToText,
                dtype=torch.bfloat16 if device == "mps" or has_bf16(device) else torch.float32,
            )
            processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        self._model, self._processor = model.to(device), processor

    def _first_tokens(self, image: Pixels, prompt: str) -> list[tuple[str, float]]:
        content = [
            {"type": "image", "image": Image.fromarray(image)},
            {"type": "text", "text": prompt},
        ]
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )
        logits = self._model(**inputs.to(self._model.device, dtype=self._model.dtype)).logits
        best = logits[0, -1].float().log_softmax(dim=0).topk(_RIVALS)
        tokens = self._processor.tokenizer.batch_decode(best.indices[:, None])
        return list(zip(tokens, best.values.tolist(), strict=True))


def _first_cause(error: BaseException) -> BaseException:
    """transformers reports any failed import as a missing class of its own."""
    while isinstance(error, ImportError) and error.__cause__:
        error = error.__cause__
    return error
