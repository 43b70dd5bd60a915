import os
import signal
import socket

import pytest
from PIL import Image

pytest.register_assert_rewrite("release.answers", "release.processes", "release.samples")

from release.samples import Copy  # noqa: E402


@pytest.fixture(autouse=True)
def unchanged_process(home):
    """Commands may set variables and signal handlers, as each expects a separate process."""
    variables = dict(os.environ)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def cli(run):
    """As `run`, which here would be mistaken for a training run."""
    return run


@pytest.fixture
def files(tmp_path):
    """A copy of the samples, beside a store that is empty."""
    return Copy(tmp_path / "copy")


@pytest.fixture
def old(files, monkeypatch):
    """A copy of the samples, whose store is the one in use."""
    monkeypatch.setenv("VIDSPAN_HOME", str(files.store))
    return files


@pytest.fixture
def green_image(tmp_path):
    Image.new("RGB", (96, 64), (30, 200, 30)).save(path := tmp_path / "green.png")
    return path


@pytest.fixture
def closed_port():
    """An address on loopback that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
