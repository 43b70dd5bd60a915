"""The models that a server offers, by name."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vidspan.api.engine import Model
from vidspan.core.errors import NotFoundError, VidspanError, excerpt
from vidspan.core.files import FileState, read_versioned
from vidspan.encoders.model_ref import Encoders
from vidspan.library.labels import Labels
from vidspan.models.auto.grounder import AutoGrounder
from vidspan.models.checkpoints import config
from vidspan.models.loading import default_model_name, load_for_raw_video
from vidspan.web.state.scoring import ScoringWorkers, SharedGrounder
from vidspan.web.state.training import is_better

_METRICS, _RECIPE = "metrics.json", "recipe.json"


class Run(NamedTuple):
    name: str
    trained: datetime
    outcome: str
    is_offered: bool


def _describe(folder: Path) -> Run:
    """One that **Train** did not make, or did not compare, is the user's own choice."""
    outcome, is_offered = "It was not compared with the default.", True
    with suppress(VidspanError, KeyError, TypeError):
        comparison = read_versioned(folder / _METRICS, config.FORMAT_VERSION)["against_default"]
        outcome = comparison.get("advice", f"Against the default: {comparison['verdict']}.")
        is_offered = is_better(comparison)
    trained = datetime.fromtimestamp((folder / config.CONFIG).stat().st_mtime, UTC)
    return Run(folder.name, trained, outcome, is_offered)


class ModelRegistry:
    def __init__(self, given: Sequence[str], encoder: str | None, runs: Path) -> None:
        """Offers the `given` models, the built-in ones, and those trained into `runs`."""
        self._given, self._runs, self._cached = given, runs, lru_cache(maxsize=4)(self._load)
        self.workers = ScoringWorkers()
        self.encoders = load_for_raw_video(next(iter(given), None), encoder)[1]
        for model in given:
            self._current(model)

    def names(self) -> dict[str, str]:
        """Maps each name to what `--model` would take. The first is the default."""
        default, offered = default_model_name(self.encoders.image), dict[str, str]()
        shipped = config.SHIPPED_MODELS if default != config.SIMILARITY else ()
        runs = map(str, filter(self._is_usable, (file.parent for file in self.state())))
        for model in dict.fromkeys([*self._given, default, *shipped, config.SIMILARITY, *runs]):
            stem = Path(model).absolute().name.encode(errors="replace").decode()
            names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
            offered[next(name for name in names if name not in offered)] = model
        return offered

    def offered(self) -> list[str]:
        """The names, but for those of the store's runs that may be worse than the default."""
        doubtful = {str(self._runs / run.name) for run in self.runs() if not run.is_offered}
        doubtful -= set(self._given)
        return [name for name, model in self.names().items() if model not in doubtful]

    def runs(self) -> list[Run]:
        return [_describe(file.parent) for file in self.state()]

    def delete(self, name: str) -> None:
        if name not in (run.name for run in self.runs()):
            raise NotFoundError(f"The store has no model {excerpt(name)}.")
        if (run := self._runs / name).is_symlink():
            run.unlink()
        else:
            shutil.rmtree(run)

    def get(self, name: str | None) -> Model:
        offered = self.names()
        if name is not None and name not in offered:
            raise NotFoundError(f"There is no model {excerpt(name)}.")
        return self._current(offered[next(iter(offered)) if name is None else name])

    def training_arguments(self, labels: Labels, *, complete: bool) -> list[str]:
        """The recipe and its changes."""
        words = ["finetune", f"data.labels={labels.file}", f"data.complete={complete}"]
        if self.encoders.image != Encoders.named().image:
            words.append(f"data.encoder={self.encoders.image}")
        return words

    def next_run(self) -> Path:
        return next(run for n in count(1) if not (run := self._runs / f"mine-{n}").exists())

    def state(self) -> list[Path]:
        """A file of each finished run. A network's is written before it has been compared."""
        configs = sorted(self._runs.glob(f"*/{config.CONFIG}"))
        return [
            file
            for file in configs
            if file.with_name(_METRICS).exists() or not file.with_name(_RECIPE).exists()
        ]

    def _current(self, model: str) -> Model:
        """Returns a cached model, keyed also by its weights' state, as a run may be retrained."""
        return self._cached(model, FileState.at(Path(model, config.WEIGHTS)))

    def _load(self, model: str, state: FileState | None) -> Model:
        (grounder, encoders), image = load_for_raw_video(model, None), self.encoders.image
        if not (model == config.SIMILARITY or encoders.image.is_same_model(image)):
            raise VidspanError(
                f"The model {model} needs an encoder other than {image}. Serve it separately."
            )
        is_shipped = state is None  # or else a run has its name
        if model == config.DEFAULT_MODEL and is_shipped and isinstance(grounder, AutoGrounder):
            parts = {field.name: getattr(grounder, field.name) for field in fields(grounder)}
            grounder = SharedGrounder(**parts, workers=self.workers)
        return Model(grounder, Encoders(image, encoders.audio))

    def _is_usable(self, run: Path) -> bool:
        """Whether it is a finished run on raw video, with this server's encoder."""
        with suppress(VidspanError, KeyError, TypeError):
            if (stored := config.read_config(run)).get("model") == config.DEFAULT_MODEL:
                return default_model_name(self.encoders.image) == config.DEFAULT_MODEL
            encoders = Encoders.from_json(stored["encoders"])
            return encoders.image.is_same_model(self.encoders.image)
        return False
