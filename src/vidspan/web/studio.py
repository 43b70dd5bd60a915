"""All that one server holds."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

from starlette.exceptions import HTTPException

from vidspan.api.engine import Engine, Model
from vidspan.api.request import Request
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.progress import Progress, on_standard_error
from vidspan.core.quality import Quality
from vidspan.encoders.source import Encoders
from vidspan.library.indexing import Wanted
from vidspan.library.labels import Labels
from vidspan.library.places import places_in
from vidspan.library.store import default_home
from vidspan.models import config
from vidspan.models.loading import default_name, for_raw_video
from vidspan.search.seen import Seeing
from vidspan.web.background import Background
from vidspan.web.pictures import Pictures
from vidspan.web.previews import Previews
from vidspan.web.shelf import Shelf


@dataclass(frozen=True)
class Settings:
    paths: Sequence[str] = ()
    models: Sequence[str] = ()  # the first is the default
    encoder: str | None = None
    quality: Quality | None = None
    labels: Path | None = None
    upload_limit: int = 10**10  # bytes


class Studio:
    """Making one checks the settings. Threads share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings, home = settings, default_home()
        self.engine, self.uploads = Engine(home, on_standard_error()), home / "uploads"
        self.labels = Labels(settings.labels or home / "labels.jsonl")
        self.labels.entries()
        places_in(settings.paths, may_be_empty=lambda folder: True)
        self.encoders = for_raw_video(next(iter(settings.models), None), settings.encoder)[1]
        self._runs, self._load = home / "models", lru_cache(maxsize=4)(self._loaded)
        for model in settings.models:
            self._as_saved(model)
        self.shelf = Shelf(self.engine, self.encoders, settings.paths, self.uploads)
        self._scratch = tempfile.TemporaryDirectory(prefix="vidspan-")
        self.scratch = Path(self._scratch.name)
        self.previews, self.pictures = Previews(self.scratch / "previews"), Pictures()
        self.background = Background(self._index)
        self._seeing = lru_cache(maxsize=64)(self.engine.seeing)

    def look_for_changes(self) -> None:
        uploads = [str(self.uploads)] if self.uploads.is_dir() else []
        self.background.add([*self.settings.paths, *uploads])

    def close(self) -> None:
        self.background.stop()
        self._scratch.cleanup()

    def models(self) -> dict[str, str]:
        """What `--model` would take, by name. The first is the default."""
        picture = self.encoders.picture
        default = default_name(picture)
        shipped = config.SHIPPED_MODELS if default != config.SIMILARITY else ()
        runs = [str(run) for run in sorted(self._runs.glob("*")) if _reads(run, self.encoders)]
        offered = dict[str, str]()
        for model in dict.fromkeys(
            [*self.settings.models, default, *shipped, config.SIMILARITY, *runs]
        ):
            name = Path(model).absolute().name.encode(errors="replace").decode()
            names = (name if number == 1 else f"{name} ({number})" for number in count(1))
            offered[next(own for own in names if own not in offered)] = model
        return offered

    def model(self, name: str | None) -> Model:
        offered = self.models()
        if name is not None and name not in offered:
            raise HTTPException(404, f"There is no model {excerpt(name)}.")
        return self._as_saved(offered[next(iter(offered)) if name is None else name])

    def seeing(self, request: Request, model: Model) -> Seeing | None:
        """Kept, as a query comes again for each page and each curve."""
        return self._seeing(Request(request.query, request.image, request.at, request.match), model)

    def training_command(self) -> str:
        videos = {entry.content for entry in self.labels.entries() if entry.accepted}
        run = next(own for n in count(1) if not (own := self._runs / f"mine-{n}").exists())
        words = ["vidspan", "train", "finetune", f"data.labels={self.labels.file}"]
        words += ["data.hold_out=none"] * (len(videos) < 2)
        if self.encoders.picture != Encoders.named().picture:
            words.append(f"data.encoder={self.encoders.picture}")
        words += ["--out", str(run)]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def _as_saved(self, model: str) -> Model:
        with suppress(OSError):  # a run may be trained again under its name
            return self._load(model, Path(model, config.WEIGHTS).stat().st_mtime_ns)
        return self._load(model)

    def _loaded(self, model: str, saved: int = 0) -> Model:
        is_any = model == config.SIMILARITY
        own = Model(*for_raw_video(model, None))
        if not (is_any or own.encoders.picture.is_same_as(self.encoders.picture)):
            raise VidspanError(
                f"The model {model} reads another encoder than {self.encoders.picture}. "
                "Give it a server of its own."
            )
        return Model(own.grounder, Encoders(self.encoders.picture, own.encoders.sound))

    def _index(self, paths: Sequence[str], progress: Progress) -> list[str]:
        wanted = Wanted(self.encoders, self.settings.quality, speech=True)
        there = [path for path in paths if os.path.exists(path)]  # noqa: PTH110 (Path's may raise)
        skipped = self.engine.index(
            there, places_in(there, lambda _: True), wanted, progress
        ).skipped
        self.labels.follow({own.file.content: own.file.path for own in self.shelf.videos()})
        return list(skipped.values())


def _reads(run: Path, encoders: Encoders) -> bool:
    """Whether it is a finished run on raw video with this encoder."""
    with suppress(VidspanError, KeyError, TypeError):
        own = Encoders.from_json(config.read_config(run)["encoders"])
        return own.picture.is_same_as(encoders.picture)
    return False
