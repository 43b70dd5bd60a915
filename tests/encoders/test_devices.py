"""The choice of a device. The cards are simulated."""

import os

import pytest
import torch

from vidspan import VidspanError, VidspanWarning
from vidspan.core.device import VARIABLE
from vidspan.encoders.runtime import devices

BUILT = ["sm_75", "sm_80", "sm_90a", "sm_100", "compute_100"]


@pytest.fixture
def card(monkeypatch):
    def install(capability, built=BUILT):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "GTX 1080")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)

    monkeypatch.delenv(VARIABLE, raising=False)
    devices._gpu_for.cache_clear()
    yield install
    devices._gpu_for.cache_clear()


@pytest.mark.parametrize(
    ("capability", "built"),
    [((7, 5), BUILT), ((8, 9), BUILT), ((9, 0), BUILT), ((12, 0), BUILT), ((9, 4), ["gfx942"])],
)
def test_a_supported_card_is_used_unless_the_cpu_is_asked_for(card, monkeypatch, capability, built):
    card(capability, built)
    assert devices.find_gpu() == "cuda"
    monkeypatch.setenv(VARIABLE, "CPU")
    assert devices.find_gpu() is None


@pytest.mark.parametrize(
    ("capability", "built"), [((6, 1), BUILT), ((7, 0), BUILT), ((12, 0), BUILT[:-1])]
)
def test_a_card_without_kernels_is_passed_over_or_refused(card, monkeypatch, capability, built):
    card(capability, built)
    with pytest.warns(VidspanWarning, match="does not support the GTX 1080.*CPU is used"):
        assert devices.find_gpu() is None
    assert devices.find_gpu() is None  # and no second warning
    monkeypatch.setenv(VARIABLE, "cuda")
    with pytest.raises(VidspanError, match="does not support"):
        devices.find_gpu()


def test_the_option_wins_over_the_variable_for_one_command(card, run, monkeypatch, tmp_path):
    card(None)
    monkeypatch.setenv(VARIABLE, "gpu")
    assert "VIDSPAN_DEVICE is 'gpu'" in run("index", tmp_path).error
    assert "finds no such GPU" in run("index", tmp_path, "--device", "mps").error
    assert "no videos" in run("index", tmp_path, "--device", "cpu").error
    assert os.environ[VARIABLE] == "gpu"


def test_shell_completion_offers_the_devices(run, monkeypatch):
    monkeypatch.setenv("_VIDSPAN_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "vidspan find --device c")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert run().out.split() == ["plain,cpu", "plain,cuda"]
