"""Converts a Whisper model for faster-whisper. Like `vision_text.conversion`, a subprocess."""

import shutil
from pathlib import Path
from typing import Any

from ctranslate2.converters import TransformersConverter

from vidspan.encoders.runtime.converter import run_as_program
from vidspan.encoders.runtime.manifest import TOKENIZER
from vidspan.encoders.runtime.pretrained import load_pretrained, load_tokenizer


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, folder: str, **settings: Any) -> Any:
        """Reads no pickles, as the converter's own way would."""
        return load_pretrained(Path(folder), model_class=model_class)


def convert(source: Path, target: Path) -> None:
    _Converter(str(source)).convert(str(target), quantization="int8", force=True)
    shutil.copy(source / "preprocessor_config.json", target)
    load_tokenizer(source).backend_tokenizer.save(str(target / TOKENIZER))


if __name__ == "__main__":
    run_as_program(convert)
