import pytest

from support.converting import convert_here
from support.planted import write_planted
from vidspan.models.checkpoints import converted


@pytest.fixture(autouse=True)
def quick_conversion(monkeypatch):
    monkeypatch.setattr(converted, "run_converter", convert_here)


@pytest.fixture
def planted(tmp_path):
    return write_planted(tmp_path / "planted")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def train(run, planted, out):
    """Runs the command on the planted task, with a tiny model."""

    def command(*arguments, model="demaformer", folder=out):
        return run("train", planted / f"{model}.toml", *arguments, "--out", folder)

    return command
