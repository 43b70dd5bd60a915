"""Downloads models from the Hugging Face hub, into the cache that other programs share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vidspan.core.errors import VidspanError, reason

# Never *.bin, which are pickles, and never *.py.
MODEL_FILES = ("*.json", "*.txt", "model*.safetensors")
# Variants such as model.fp32-00001-of-00002.safetensors are other copies of the same weights.
_VARIANTS = ["model*.fp[0-9]*", "model*.bf16*"]
_CHAT_TEMPLATE = "chat_template.jinja"  # of a verifier. transformers renders it in a sandbox.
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
    from huggingface_hub import errors, get_cached_repo_tree

    if not (cached := _cached(name, revision)):
        return _download(name, revision, into)
    try:
        get_cached_repo_tree(name, revision=cached.name)
    except errors.CachedRepoTreeNotFoundError:
        # Without this listing, missing files go unnoticed. transformers leaves none, and fetches
        # only the files that it needs. Offline, those may still be enough.
        with suppress(VidspanError):
            _download(name, cached.name)
    return cached


def _cached(name: str, revision: str | None) -> Path | None:
    with suppress(OSError):  # not cached yet, or known to lack files
        if has_weights(folder := _files(name, revision, local_files_only=True)):
            return folder
    return None


def _files(
    name: str, revision: str | None, *, local_files_only: bool, into: Path | None = None
) -> Path:
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        name,
        revision=revision,
        allow_patterns=[*MODEL_FILES, _CHAT_TEMPLATE],
        ignore_patterns=_VARIANTS,
        local_files_only=local_files_only,
        local_dir=into,
    )
    return Path(folder)


def _download(name: str, revision: str | None, into: Path | None = None) -> Path:
    from huggingface_hub import errors, model_info

    try:
        with _quiet_hub():
            # Fails at once without a network, where a download would keep trying for 20 s.
            model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
            folder = _files(name, revision, local_files_only=False, into=into)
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
    if not has_weights(folder):
        raise VidspanError(
            f"The encoder {name} has no model.safetensors, or the hub could not be reached to "
            "download it. Pickled weights are not read: convert them, and give their folder."
        )
    return folder


@contextmanager
def _quiet_hub() -> Iterator[None]:
    """Temporarily disables the hub's telemetry and retry logs."""
    from huggingface_hub import constants

    logger = logging.getLogger("huggingface_hub")
    level, was_disabled = logger.level, constants.HF_HUB_DISABLE_TELEMETRY
    logger.setLevel(logging.ERROR)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        logger.setLevel(level)
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled
