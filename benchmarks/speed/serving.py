"""Twenty clients search without pause while a video is indexed, and one more watches another.

    python -m benchmarks.speed.serving VIDEOS ANNOTATIONS NEW

The server has the folder VIDEOS, and is asked the queries of ANNOTATIONS. NEW is the video that is
added. The viewer fetches 2 s of a generated 25 Mbit/s video every 2 s, and stalls if that is late.
"""

import argparse
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import httpx
import numpy as np

from vidspan.datasets.annotations.reader import read_annotations

_CLIENTS, _SEARCHES = 20, 160
_PIECE_SECONDS, _PIECE_BYTES = 2, 2 * 25_000_000 // 8
_LEAST_SECONDS = 30


def write_heavy(path: Path) -> None:
    """Writes a high-bitrate video of noise, which does not compress."""
    generator = np.random.default_rng(0)
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "10"})
        stream.width, stream.height = 640, 360
        for _ in range(100):
            pixels = generator.integers(256, size=(360, 640, 3), dtype=np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        output.mux(stream.encode())


@contextmanager
def serving(*paths: Path) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "vidspan", "serve", *paths, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, _, token = server.stdout.readline().split()[1].partition("?token=")
            with httpx.Client(
                base_url=f"{address}api/",
                headers={"Authorization": f"Bearer {token}"},
                timeout=600,
                trust_env=False,
            ) as client:
                yield client
        finally:
            server.send_signal(signal.SIGINT)


def wait_for_indexing(client: httpx.Client) -> list[str]:
    """Returns the jobs' warnings."""
    while True:
        jobs = client.get("status").raise_for_status().json()["jobs"]
        if not any(job["status"] in ("waiting", "running") for job in jobs):
            return [warning for job in jobs for warning in job["warnings"]]
        time.sleep(0.5)


def timed(client: httpx.Client, path: str, **settings: object) -> tuple[float, bool]:
    """Returns a request's duration in seconds, and whether it failed."""
    began = time.perf_counter()
    try:
        has_failed = not client.get(path, **settings).is_success
    except httpx.HTTPError:
        has_failed = True
    return time.perf_counter() - began, has_failed


def watch(client: httpx.Client, video: str, stop: threading.Event) -> Iterator[tuple[float, bool]]:
    for number in itertools.count():
        first = number % 3 * _PIECE_BYTES
        wanted = {"Range": f"bytes={first}-{first + _PIECE_BYTES - 1}"}
        yield (fetched := timed(client, f"videos/{video}/file", headers=wanted))
        if stop.wait(_PIECE_SECONDS - fetched[0]):
            return


def report(what: str, requests: list[tuple[float, bool]]) -> None:
    seconds, failures = np.array(requests).T
    median, slow, slowest = np.quantile(seconds, [0.5, 0.95, 1])
    print(f"{what}: {len(seconds)} requests, {failures.sum():.0f} errors")
    print(f"  median {median:.3f} s, 95% within {slow:.3f} s, slowest {slowest:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("videos", "annotations", "new"):
        parser.add_argument(name, type=Path)
    arguments, stop = parser.parse_args(), threading.Event()
    queries = itertools.cycle([e.query for e in read_annotations(arguments.annotations)])
    with tempfile.TemporaryDirectory() as work:
        os.environ["VIDSPAN_HOME"] = work  # or each run would search the uploads of those before
        write_heavy(heavy := Path(work, "heavy.mp4"))
        with serving(arguments.videos, heavy) as client, ThreadPoolExecutor(_CLIENTS + 1) as pool:
            wait_for_indexing(client)
            (video,) = (row["id"] for row in client.get("videos?name=heavy").json()["videos"])

            def search() -> tuple[float, bool]:
                return timed(client, "search", params={"query": next(queries)})

            search()  # loads the models
            for clients in (1, _CLIENTS):
                began = time.perf_counter()
                with ThreadPoolExecutor(clients) as idle:
                    requests = list(idle.map(lambda _: search(), range(_SEARCHES)))
                rate = _SEARCHES / (time.perf_counter() - began)
                report(f"{clients} on an idle server, {rate:.2f} searches a second", requests)
            viewer = pool.submit(list, watch(client, video, stop))
            searchers = [
                pool.submit(lambda: [search() for _ in iter(stop.is_set, True)])
                for _ in range(_CLIENTS)
            ]
            began = time.perf_counter()
            content = arguments.new.read_bytes()
            added = client.post("videos", params={"name": arguments.new.name}, content=content)
            added.raise_for_status()
            problems, seconds = wait_for_indexing(client), time.perf_counter() - began
            time.sleep(max(_LEAST_SECONDS - seconds, 0))
            stop.set()
            print(f"The new video took {seconds:.0f} s to index, with {len(problems)} problems")
            report(f"{_CLIENTS} clients", [r for future in searchers for r in future.result()])
            report("The viewer", pieces := viewer.result())
            print(f"  {sum(seconds > _PIECE_SECONDS for seconds, _ in pieces)} stalls")


if __name__ == "__main__":
    main()
