import huggingface_hub
from huggingface_hub.utils import filter_repo_objects

from vidspan.encoders.model_ref import resolve


def test_one_copy_of_the_weights_is_downloaded(tmp_path, monkeypatch):
    wanted = ["config.json", "merges.txt", "model.safetensors"]
    copies = [
        "model.fp32-00001-of-00002.safetensors",
        "model.fp16.safetensors",
        "pytorch_model.bin",
    ]

    def download(name, revision, local_files_only, **patterns):
        for file in filter_repo_objects(wanted + copies, **patterns):
            (tmp_path / file).touch()
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert sorted(file.name for file in resolve("a/whisper").fetch().iterdir()) == wanted
