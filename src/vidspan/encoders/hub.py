"""Downloads models from the Hugging Face hub, into the cache that other programs share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, reason

# Never *.bin, which are pickles, and never *.py.
MODEL_FILES = ("*.json", "*.txt", "model*.safetensors")
_CHAT_TEMPLATE = "chat_template.jinja"  # of a verifier. transformers renders it in a sandbox.
_PATTERNS: dict[str, Any] = {
    "allow_patterns": [*MODEL_FILES, _CHAT_TEMPLATE],
    # Variants such as model.fp32-00001-of-00002.safetensors are other copies of the same weights.
    "ignore_patterns": ["model*.fp[0-9]*", "model*.bf16*"],
}
_TIMEOUT_SECONDS = 30


def has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


def commit(name: str, revision: str | None) -> str:
    """Returns the commit that a revision means, without the network if the model is cached."""
    folder = _cached(name, revision) or _download(name, revision)
    return folder.name  # the hub's cache names a snapshot's folder after its commit


def snapshot(name: str, revision: str, into: Path | None = None) -> Path:
    """Returns the folder with a model's files, and downloads those that are missing.

    A model that the cache lacks altogether goes `into` another folder, if one is given.
    """
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not _cached(name, revision):
        return _download(name, revision, into)
    # At most small files are missing, which transformers did not need when it cached the model.
    with _asking_hub(name), disable_progress_bars():
        return Path(snapshot_download(name, revision=revision, **_PATTERNS))


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    with suppress(OSError):  # not cached yet, or known to lack files
        folder = snapshot_download(name, revision=revision, local_files_only=True, **_PATTERNS)
        if has_weights(Path(folder)):
            return Path(folder)
    return None


def _download(name: str, revision: str | None, into: Path | None = None) -> Path:
    from huggingface_hub import model_info, snapshot_download

    with _asking_hub(name):
        # Fails at once without a network. A download keeps trying for 20 s, and a search that
        # goes on without an optional model would wait so long for each video.
        model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
        folder = Path(snapshot_download(name, revision=revision, local_dir=into, **_PATTERNS))
    if not has_weights(folder):
        raise VidspanError(
            f"The encoder {name} has no model.safetensors, or the hub could not be reached to "
            "download it. Pickled weights are not read: convert them, and give their folder."
        )
    return folder


@contextmanager
def _asking_hub(name: str) -> Iterator[None]:
    """Words the hub's errors for users, and disables its telemetry and retry logs meanwhile."""
    from huggingface_hub import constants, errors

    logger = logging.getLogger("huggingface_hub")
    level, was_disabled = logger.level, constants.HF_HUB_DISABLE_TELEMETRY
    logger.setLevel(logging.ERROR)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise VidspanError(
            f"The encoder {name} is not a folder, and the Hugging Face hub has no such model or "
            "revision that you may read. Check the name, or log in with `hf auth login`."
        ) from error
    except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
        raise VidspanError(
            f"The encoder {name} could not be downloaded from the Hugging Face hub "
            f"({reason(error.__cause__ or error)}). Check the network and the free disk space, "
            "or give a folder that holds the model with --encoder."
        ) from error
    finally:
        logger.setLevel(level)
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled
