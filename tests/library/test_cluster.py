"""A real Ray cluster on this machine, with a tiny model as the encoder."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from support.tiny_models import save_tiny_model
from support.videos import restless, write_video
from vidspan.library.indexing import cluster
from vidspan.library.indexing.jobs import Job
from vidspan.library.store import stream_file

# Ray's API server is left out: it always asks clouds' metadata services where it runs.
_HEAD = """
import sys
from ray._private.node import Node
from ray.cluster_utils import Cluster

Node.start_api_server = lambda *_, **__: None
settings = {"num_cpus": 4, "num_gpus": 0, "object_store_memory": 80 * 2**20}
settings |= {"node_ip_address": "127.0.0.1", "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=settings)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""

# Each process of the cluster notes its id whenever it loads an encoder.
_NOTING_LOADS = """
import os, sys

def note(event, given):
    if event == "open" and str(given[0]).endswith("manifest.json"):
        with open({!r}, "a") as log:
            print(os.getpid(), file=log)

sys.addaudithook(note)
"""


def vidspan(*arguments, **variables):
    command = [sys.executable, "-m", "vidspan", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def head(tmp_path, write, monkeypatch):
    monkeypatch.setenv("VIDSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps it to loopback
    folder = tempfile.mkdtemp()  # a socket's path must be short
    monkeypatch.setenv("RAY_TMPDIR", folder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    site = write(_NOTING_LOADS.format(str(tmp_path / "loads")), "site/sitecustomize.py").parent
    variables = os.environ | {"PYTHONPATH": str(site)}
    with subprocess.Popen([sys.executable, "-c", _HEAD], env=variables, **pipes) as process:
        process.address = process.stdout.readline().strip()
        yield process
    shutil.rmtree(folder, ignore_errors=True)


def kill_a_worker_at_work(head, killed, stop):
    while not (killed or stop.is_set()):
        for process in psutil.Process(head.pid).children(recursive=True):
            with suppress(psutil.Error):
                if not killed and any(
                    file.path.endswith(".lock") and "picture-" in file.path
                    for file in process.open_files()
                ):
                    process.kill()
                    killed.append(process.pid)
        time.sleep(0.02)


def features(folder):
    return {
        file.relative_to(folder): stream_file.read(file).arrays
        for file in folder.rglob("*.safetensors")
    }


def test_a_cluster_that_loses_a_worker_gives_the_features_of_one_process(
    head, tmp_path, write, home
):
    save_tiny_model(model := tmp_path / "model", "Siglip")
    write("not a video", "videos/bad.mp4")
    for number in range(6):
        write_video(tmp_path / "videos" / f"{number}.mp4", restless(40 + number))
    common = tmp_path / "videos", "--encoder", model
    alone = vidspan("extract", *common, "--out", tmp_path / "alone", VIDSPAN_HOME=tmp_path / "one")
    assert alone.returncode == 0

    killed, stop = [], threading.Event()
    killer = threading.Thread(target=kill_a_worker_at_work, args=(head, killed, stop))
    killer.start()
    indexed = vidspan("index", *common, "--ray", head.address)
    stop.set(), killer.join()
    assert (indexed.returncode, len(killed)) == (0, 1), indexed.stderr
    assert indexed.stdout.startswith("6 videos")
    assert "bad.mp4: not a video" in indexed.stderr
    np.testing.assert_equal(features(home), features(tmp_path / "one"))
    loads = (tmp_path / "loads").read_text().split()
    assert 0 < len(loads) == len(set(loads)) < 6

    spread = "--out", tmp_path / "spread", "--ray", head.address
    assert vidspan("extract", *common, *spread, VIDSPAN_HOME=tmp_path / "two").returncode == 0
    assert len(features(tmp_path / "spread")) == 6
    np.testing.assert_equal(features(tmp_path / "spread"), features(tmp_path / "alone"))


def test_a_worker_says_what_it_cannot_see(film, home, tmp_path):
    job = Job(film, None)
    assert "does not see this store" in str(cluster._on_worker(job, home / "token", 1)[0])
    assert "Mount it there" in str(cluster._on_worker(Job(tmp_path / "a.mp4", None), home, 1)[0])


@pytest.mark.usefixtures("colour_encoder")
@pytest.mark.parametrize("address", ["127.0.0.1:{}", "ray://127.0.0.1:{}", "local", ""])
def test_where_there_is_no_cluster(run, film, address):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = address.format(unused.getsockname()[1])
        assert "no Ray cluster to join" in run("index", film, "--ray", address).error
