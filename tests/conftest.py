import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.colour_encoder import use_colour_encoder
from support.detector import use_colour_detector
from support.groundings import ground_by_tracks
from support.indexer import use_vector_index
from support.verifiers import use_as_built_in, write_takes
from support.videos import shots, write_video
from support.word_meanings import WordMeanings
from vidspan import Library
from vidspan.cli.main import main
from vidspan.core import files
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.library.files import watching
from vidspan.models.similarity.grounder import SimilarityGrounder

os.environ["SVT_LOG"] = "0"  # the AV1 encoder's banner

os.environ.pop("VIDSPAN_VERIFY", None)

gc.set_threshold(50_000)  # as the program does

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all of PyTorch, transformers and Lightning


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own store or token."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VIDSPAN_HOME", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    return folder


@pytest.fixture
def usual_umask():
    """New files are readable by all, unless the program sees to it."""
    before = os.umask(0o022)
    yield
    os.umask(before)


def scheduling():
    if hasattr(os, "sched_getscheduler"):
        return os.sched_getscheduler(0), os.nice(0), os.sched_getaffinity(0)
    return None


SCHEDULING_AT_START = scheduling()  # not at a test's start, which comes after its shared fixtures


@pytest.fixture(autouse=True)
def unchanged_scheduling():
    """A worker that became a real-time process would starve the other one, and the browser."""
    yield
    assert scheduling() == SCHEDULING_AT_START


@pytest.fixture
def colour_encoder(monkeypatch):
    return use_colour_encoder(monkeypatch)


@pytest.fixture(autouse=True)
def detector(request, monkeypatch):
    """Only the tests of the real encoder get the real detector."""
    is_real = request.node.get_closest_marker("real_encoder")
    return None if is_real else use_colour_detector(monkeypatch)


@pytest.fixture
def by_tracks(colour_encoder, monkeypatch):
    """The default model is one that takes each track of the query's colour for a match."""
    monkeypatch.setattr(SimilarityGrounder, "ground", ground_by_tracks)


@pytest.fixture
def verifier(monkeypatch):
    return use_as_built_in(monkeypatch)


@pytest.fixture
def takes(tmp_path):
    """Three red shots that only the `verifier` tells apart."""
    return write_takes(tmp_path / "takes.mp4", 3)


@pytest.fixture
def meanings(monkeypatch):
    encoder = WordMeanings()
    monkeypatch.setattr(sentence_encoder, "load_sentence_encoder", lambda progress: encoder)
    return encoder


@pytest.fixture
def settled(monkeypatch):
    """Files count as old enough for their times to be believed."""
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)


@pytest.fixture
def brief_quiet(monkeypatch):
    """A watched file counts as complete a second after its last change."""
    monkeypatch.setattr(watching, "QUIET_SECONDS", 1)


@pytest.fixture
def vector_index(monkeypatch):
    use_vector_index(monkeypatch)


@pytest.fixture
def library(home):
    return Library(progress=False)


@pytest.fixture
def shoot(tmp_path):
    """A folder of three videos, each with one colour amid grey."""
    (folder := tmp_path / "shoot" / "day 2").mkdir(parents=True)
    write_video(folder.with_name("red.mp4"), shots(("grey", 10), ("red", 6), ("grey", 8)))
    write_video(folder.with_name("blue.mp4"), shots(("blue", 4), ("grey", 12)))
    write_video(folder / "green.mp4", shots(("grey", 11), ("green", 7)))
    return folder.parent


@pytest.fixture
def film(tmp_path):
    """Red from 10 s to 16.3 s, and blue from 25 s to the end at 31 s."""
    frames = shots(("grey", 10), ("red", 6.3), ("green", 8.7), ("blue", 6))
    return write_video(tmp_path / "film.mp4", frames)


@pytest.fixture
def write(tmp_path):
    """Saves bytes, text, or a list of records as JSON Lines."""

    def save(content, name="labels.txt"):
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def benchmark_data():
    folder = Path(os.environ.get("VIDSPAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the benchmarks' files are not here; see docs/internals/development.md")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        """The message, having checked that the program failed in the promised way."""
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("error: ")
        assert self.err.count("\n") == 1
        return self.err


@pytest.fixture
def run(capsys):
    def vidspan(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code, *capsys.readouterr())

    return vidspan
