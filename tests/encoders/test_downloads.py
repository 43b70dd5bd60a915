import huggingface_hub
import pytest
from huggingface_hub import errors
from huggingface_hub.utils import filter_repo_objects

from vidspan.encoders.model_ref import resolve

COMMIT = "c0ffee"
WEIGHTS = ["config.json", "model.safetensors"]
WANTED = sorted([*WEIGHTS, "merges.txt", "preprocessor_config.json"])
COPIES = ["model.fp32-00001-of-00002.safetensors", "model.fp16.safetensors", "pytorch_model.bin"]


class FakeHub:
    """One model, and its folder in the cache. A download leaves a listing of the model's files."""

    def __init__(self, folder):
        self.folder, self.is_online, self.has_listing, self.asked_for = folder, True, False, []

    def cache(self, files):
        self.folder.mkdir(exist_ok=True)
        for file in files:
            (self.folder / file).touch()

    def model_info(self, name, revision, timeout):
        self.asked_for.append(revision)
        if not self.is_online:
            raise ConnectionError("no network")

    def snapshot_download(self, name, revision, local_files_only, **patterns):
        if not local_files_only:
            self.cache(filter_repo_objects(WANTED + COPIES, **patterns))
            self.has_listing = True
        if not self.folder.is_dir():
            raise errors.LocalEntryNotFoundError("not cached")
        return self.folder

    def get_cached_repo_tree(self, name, revision):
        if not self.has_listing:
            raise errors.CachedRepoTreeNotFoundError


@pytest.fixture
def hub(tmp_path, monkeypatch):
    fake = FakeHub(tmp_path / COMMIT)
    for name in ("model_info", "snapshot_download", "get_cached_repo_tree"):
        monkeypatch.setattr(huggingface_hub, name, getattr(fake, name))
    return fake


def fetched():
    return sorted(file.name for file in resolve("a/model").fetch().iterdir())


def test_one_copy_of_the_weights_is_downloaded_once(hub):
    assert fetched() == fetched() == WANTED
    assert hub.asked_for == [None]


def test_a_model_that_another_program_cached_in_part_is_completed_at_its_commit(hub):
    hub.cache(WEIGHTS)
    assert fetched() == fetched() == WANTED
    assert hub.asked_for == [COMMIT]


def test_a_model_that_another_program_cached_is_used_offline(hub):
    hub.cache(WANTED)
    hub.is_online = False
    assert fetched() == WANTED


def test_naming_a_cached_model_does_not_ask_the_hub(hub):
    hub.cache(WEIGHTS)
    assert (resolve("a/model").revision, hub.asked_for) == (COMMIT, [])
