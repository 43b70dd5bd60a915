import os
import socket
import subprocess
import sys

import pytest

from vidspan import VidspanError
from vidspan.encoders.model_ref import DEFAULT_ENCODER, ModelRef, resolve
from vidspan.encoders.vision_text.encoder import load_encoder


def test_the_default_is_pinned_to_a_commit():
    assert len(bytes.fromhex(resolve(DEFAULT_ENCODER).revision)) == 20


@pytest.mark.parametrize("name", ["", "./missing", "a/b/c", "two words"])
def test_what_is_neither_a_name_nor_a_folder_is_refused(name):
    with pytest.raises(VidspanError, match="neither a folder nor the name"):
        resolve(name)


def test_pickled_weights_are_not_read(write):
    write("{}", "model/config.json")
    with pytest.raises(VidspanError, match=r"model\.safetensors"):
        resolve(str(write("pickle", "model/pytorch_model.bin").parent))


def test_an_unreachable_hub_gets_one_message(film, tmp_path):
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "0",
            "VIDSPAN_CACHE": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-m", "vidspan", "find", "red", str(film)]
        ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr.count("\n") == 1
    assert "could not be downloaded" in ended.stderr


def test_several_encoders_stay_loaded():
    models = [ModelRef("model", revision) for revision in "123"]
    assert list(map(load_encoder, models)) == list(map(load_encoder, models))
