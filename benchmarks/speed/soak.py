"""Runs `vidspan index --watch` on a simulated camera, and checks that it lasts without growing.

The camera writes generated segments and keeps its last ten. It waits for each to be indexed before
it deletes it, and one that is not indexed within a minute counts as missed. Twice its folder is
swapped: once the old one stays beside it, and once it is deleted. Odd names, an unreadable folder,
a link to the parent and files that are gone at once appear on the way.

Root can read any folder, so run it as another user. It exits with 1 if a check fails.

    python -m benchmarks.speed.soak
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import psutil

import vidspan

KEPT = 10
EARLY = 200  # segments, after which the sizes are first measured
PATIENCE_SECONDS = 60
MAX_GROWTH = 1.2
ODD_NAMES = [os.fsdecode(b"caf\xe9"), "two\nlines", "-rf", "100% [a] *", "映像", "x" * 200]


class Size(NamedTuple):
    store: int  # bytes
    process: int


class Camera:
    def __init__(self, folder: Path, library: vidspan.Library) -> None:
        self.folder, self._library = folder, library
        self._kept = deque[tuple[Path, float]]()  # each file, and when it was written
        self.missed: set[Path] = set()
        folder.mkdir()

    def record(self, number: int) -> None:
        if len(self._kept) == KEPT:
            self._await(*self._kept[0])
            self._kept.popleft()[0].unlink()
        odd = ODD_NAMES[number // 50 % len(ODD_NAMES)] if number % 50 == 0 else "segment"
        file = self.folder / f"{odd}-{number}.mp4"
        _write_segment(file, seed=number)
        self._kept.append((file, time.monotonic()))

    def disturb(self, number: int) -> None:
        (self.folder / f"{ODD_NAMES[0]}.txt").write_text(str(number))
        for name in (f"{number}.tmp", f"{number}.mp4"):
            (self.folder / name).write_bytes(b"unfinished")
            (self.folder / name).unlink()
        if not (self.folder / "locked").exists():
            (self.folder / "locked").mkdir(mode=0)
            (self.folder / "up").symlink_to("..")

    def swap(self, old: Path, *, is_deleted: bool) -> None:
        self.settle()
        self._kept.clear()
        (self.folder / "locked").chmod(0o700)
        self.folder.rename(old)
        self.folder.mkdir()
        if is_deleted:
            shutil.rmtree(old)

    def settle(self) -> None:
        for file, written in self._kept:
            self._await(file, written)

    def _await(self, file: Path, written: float) -> None:
        while not any(video.status == "ready" for video in self._library.videos(file)):
            if time.monotonic() - written > PATIENCE_SECONDS:
                self.missed.add(file)
                return
            time.sleep(0.2)


def _write_segment(file: Path, seed: int) -> None:
    """Half a second of a pattern that no other segment has."""
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    frame = av.VideoFrame.from_ndarray(blocks.repeat(8, axis=0).repeat(8, axis=1), "rgb24")
    with file.open("wb") as out, av.open(out, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=2, width=64, height=48)
        container.mux(stream.encode(frame) + stream.encode())


def _size(library: vidspan.Library, watcher: subprocess.Popen) -> Size:
    return Size(store=library.size(), process=psutil.Process(watcher.pid).memory_info().rss)


def soak(work: Path, segments: int) -> bool:
    library = vidspan.Library(work / "home", progress=False)
    camera = Camera(work / "camera", library)
    command = [sys.executable, "-m", "vidspan", "index", "--watch", "--json", str(camera.folder)]
    environment = os.environ | {"VIDSPAN_HOME": str(library.home)}
    with (work / "passes").open("w") as passes, (work / "log").open("w") as log:
        watcher = subprocess.Popen(command, env=environment, stdout=passes, stderr=log)
    try:
        for number in range(1, segments + 1):
            camera.record(number)
            if number % 20 == 0:
                camera.disturb(number)
            if number == EARLY:
                camera.settle()
                early = _size(library, watcher)
            if number in (segments // 3, 2 * segments // 3):
                camera.swap(work / f"camera-{number}", is_deleted=number > segments // 2)
        camera.settle()
        late = _size(library, watcher)
        time.sleep(1)  # for the last summary
    finally:
        watcher.terminate()
        watcher.wait()

    encoded = sum(
        json.loads(line)["encoded"] for line in (work / "passes").read_text().splitlines()
    )
    log_text = (work / "log").read_text()
    print(f"{segments} segments: {encoded} encoded, {len(camera.missed)} missed")
    print(
        f"Warnings: {log_text.count('warning:')}, of which {log_text.count('cannot be read')} "
        "name the unreadable folder"
    )
    for name, before, after in zip(Size._fields, early, late, strict=True):
        print(f"The {name}: {before / 1e6:.2f} MB, then {after / 1e6:.2f} MB: {after / before:.2f}")
    has_grown = any(after > MAX_GROWTH * before for before, after in zip(early, late, strict=True))
    return encoded == segments and not camera.missed and not has_grown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=2000)
    segments = parser.parse_args().segments
    if segments < 3 * EARLY:
        parser.error(f"Give at least {3 * EARLY} segments.")
    with tempfile.TemporaryDirectory() as work:
        sys.exit(0 if soak(Path(work).resolve(), segments) else 1)


if __name__ == "__main__":
    main()
