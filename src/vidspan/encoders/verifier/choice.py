"""Turns `--verify` and `--verify-model` into a verifier."""

import os
import threading

from cachetools import LRUCache, cached

from vidspan.core.errors import VidspanError, excerpt
from vidspan.encoders.model_ref import is_model_name
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.built_in import BuiltInVerifier

VARIABLE, MODEL_VARIABLE = "VIDSPAN_VERIFY", "VIDSPAN_VERIFY_MODEL"
AUTO, OFF = "auto", "off"

Choice = str | os.PathLike[str] | bool | None


def choose_verifier(verify: Choice, model: str | None = None) -> Asker | None:
    """Checks the choice, and loads nothing. None takes the environment's, or else "off"."""
    if verify is None:
        verify = os.environ.get(VARIABLE) or OFF
    elif isinstance(verify, bool):
        verify = AUTO if verify else OFF
    if "://" in (name := os.fspath(verify).strip()):
        from vidspan.encoders.verifier.server import ServerVerifier  # imports an HTTP client

        return Asker(ServerVerifier(name, model or os.environ.get(MODEL_VARIABLE)))
    if model:
        raise VidspanError("--verify-model names a server's model. Give its address to --verify.")
    if name.lower() == OFF:
        return None
    if name.lower() == AUTO:
        return _in_process(AUTO)
    # A hub name without its owner is likelier to be a mistyped "off" or "auto".
    if not (os.path.isdir(name) or ("/" in name and is_model_name(name))):  # noqa: PTH112
        raise VidspanError(
            f"--verify is {excerpt(name, 200)}. Give auto, off, a transformers model's name or "
            "folder, or a server's address such as http://localhost:11434/v1."
        )
    return _in_process(name)


@cached(LRUCache(2), condition=threading.Condition())  # so that it stays loaded between searches
def _in_process(name: str) -> Asker:
    if name == AUTO:
        return Asker(BuiltInVerifier())
    from vidspan.encoders.verifier.pretrained import PretrainedVerifier  # imports torch

    return Asker(PretrainedVerifier(name))
