"""Copies of what d05915d wrote, as if it had written them in another folder.

The formats of version 1 are spelt out here on purpose. Do not bring them up to date.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

SAMPLES = Path(__file__).with_name("d05915d")
WRITTEN_IN = "/footage"
TRANSCRIBER = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"  # of talk.mp4
_MEANING_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class Copy:
    def __init__(self, root):
        self.root = root = Path(shutil.copytree(SAMPLES, root)).resolve()
        self.store, self.videos = root / "store", root / "videos"
        self.red, self.blue = self.videos / "red.mp4", self.videos / "blue.mp4"
        self.green, self.talk = self.videos / "day 2" / "green.mp4", self.videos / "talk.mp4"
        self.encoder, self.labels = root / "encoder", self.store / "labels.jsonl"
        self.demaformer, self.msdetr = (self.store / "models" / f"mine-{n}" for n in (1, 2))
        self.benchmark, self.recipes, self.runs = (
            root / n for n in ("benchmark", "recipes", "runs")
        )
        for pattern in ("recipes/*", "**/recipe.json", "store/labels.jsonl"):
            for file in root.glob(pattern):
                file.write_text(self._moved(file.read_text("utf-8")), "utf-8")
        self._move_notes()
        self.sql(self._move_catalogue)

    def sql(self, work):
        """Only before vidspan has opened the catalogue, which a later version may migrate."""
        with closing(sqlite3.connect(self.store / "catalogue.sqlite")) as db, db:
            assert db.execute("PRAGMA user_version").fetchone() == (1,)
            work(db)

    def features(self):
        """Every feature file with its state, which would change if it were made again.

        Regions are left out, as the release had none and its videos gain them.
        """
        files = self.store.glob("videos/*/*/*.safetensors")
        return {file: _state(file) for file in files if not file.name.startswith("regions-")}

    def settings(self, run):
        """All that a run's recipe.json has, as the command line takes them."""
        sections = json.loads((self.root / run / "recipe.json").read_text("utf-8"))
        del sections["version"]
        return {
            f"{section}.{name}": value if isinstance(value, str) else json.dumps(value)
            for section, table in sections.items()
            for name, value in table.items()
        }

    def _moved(self, text):
        return text.replace(WRITTEN_IN, self.root.as_posix())

    def _move_notes(self):
        for file in list(self.store.glob("paths/*.json")):
            note = json.loads(file.read_bytes())
            path = self._moved(note["path"])
            name = hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
            moved = file.rename(file.with_stem(name))
            moved.write_text(json.dumps(note | {"path": path, "state": _state(path)}))

    def _move_catalogue(self, db):
        rows = db.execute("SELECT path, anchor, problem, speech_state FROM files").fetchall()
        for before, anchor, problem, speech_state in rows:
            path = Path(self._moved(os.fsdecode(before)))
            folder = Path(self._moved(json.loads(anchor)[0]))
            anchor = [str(folder), f"{folder.stat().st_dev}:{folder.stat().st_ino}"]
            if (sidecar := path.with_suffix(".srt")).exists():  # the digest is of its state
                read = json.dumps([_MEANING_REVISION, [[sidecar.name, _state(sidecar)]]])
                speech_state = hashlib.sha256(read.encode()).hexdigest()[:16] + speech_state[16:]
            place = os.fsencode(path), json.dumps(_state(path)), json.dumps(anchor)
            db.execute(
                "UPDATE files SET path = ?, state = ?, anchor = ?, problem = ?, speech_state = ? "
                "WHERE path = ?",
                [*place, self._moved(problem), speech_state, before],
            )
        for number, content, name in db.execute("SELECT id, content, name FROM streams").fetchall():
            state = _state(self.store / "videos" / content[:2] / content / name)
            db.execute("UPDATE streams SET state = ? WHERE id = ?", [json.dumps(state), number])


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_records(path, listed):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, listed)))
    return path


def _state(path):
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
