import huggingface_hub
import pytest
from huggingface_hub import constants, errors
from huggingface_hub.utils import filter_repo_objects

from vidspan.core.progress import SILENT
from vidspan.encoders.model_ref import ModelRef, resolve
from vidspan.encoders.runtime import cache

COMMIT = "c0ffee"
WEIGHTS = ["config.json", "model.safetensors"]
WANTED = sorted([*WEIGHTS, "merges.txt", "preprocessor_config.json"])
COPIES = ["model.fp32-00001-of-00002.safetensors", "model.fp16.safetensors", "pytorch_model.bin"]


class FakeHub:
    """One model, and its folder in the cache."""

    def __init__(self, folder):
        self.folder, self.asked_for = folder, []

    def cache(self, files):
        self.folder.mkdir(exist_ok=True)
        for file in files:
            (self.folder / file).touch()

    def snapshot_download(self, name, revision, local_files_only=False, local_dir=None, **patterns):
        if local_dir:
            FakeHub(local_dir).cache(WEIGHTS)
            return local_dir
        if not local_files_only:
            self.asked_for.append(revision)
            self.cache(filter_repo_objects(WANTED + COPIES, **patterns))
        if not self.folder.is_dir():
            raise errors.LocalEntryNotFoundError("not cached")
        return self.folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    fake = FakeHub(tmp_path / COMMIT)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", fake.snapshot_download)
    monkeypatch.setattr(huggingface_hub, "model_info", lambda name, **settings: None)
    return fake


def fetched():
    return sorted(file.name for file in resolve("a/model").fetch().iterdir())


def test_one_copy_of_the_weights_is_downloaded(hub):
    assert fetched() == WANTED


def test_a_model_that_another_program_cached_in_part_is_completed_at_its_commit(hub):
    hub.cache(WEIGHTS)
    assert (fetched(), hub.asked_for) == (WANTED, [COMMIT])


def test_a_model_that_another_program_cached_is_used_offline(tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--a--model", "c0ffee00" * 5
    for folder in ("refs", "snapshots"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit)
    FakeHub(repository / "snapshots" / commit).cache(WANTED)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetched() == WANTED


def test_naming_a_cached_model_does_not_ask_the_hub(hub):
    hub.cache(WEIGHTS)
    assert (resolve("a/model").revision, hub.asked_for) == (COMMIT, [])


@pytest.mark.parametrize(
    ("was_cached", "is_needed", "is_kept"),
    [(False, False, False), (True, False, True), (False, True, True)],
)
def test_only_our_own_download_is_deleted_once_it_is_converted(
    hub, tmp_path, monkeypatch, was_cached, is_needed, is_kept
):
    def convert(original, target):
        (target / "converted").write_bytes((original / "model.safetensors").read_bytes())

    monkeypatch.setenv("VIDSPAN_CACHE", str(tmp_path / "cache"))
    if was_cached:
        hub.cache(WANTED)
    model = ModelRef("a/model", COMMIT)
    folder = cache.converted(model, SILENT, convert, keeps_original=lambda: is_needed)
    assert (folder / "converted").exists()
    assert list(tmp_path.rglob("*.safetensors")) == [hub.folder / WEIGHTS[1]] * is_kept
