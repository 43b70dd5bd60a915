"""Running a stored cue network through OpenVINO, as importing torch takes longer than a search."""

import hashlib
import json
import os
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_atomically
from vidspan.core.progress import Progress
from vidspan.encoders.cache import cache_folder, run_converter
from vidspan.encoders.openvino_runtime import SmallRuntime
from vidspan.encoders.source import Encoders
from vidspan.models.calibration import Calibration
from vidspan.models.config import WEIGHTS, reading_checkpoint
from vidspan.models.cues import background, reading
from vidspan.models.cues.grounder import CueGrounder
from vidspan.models.cues.windows import WindowInputs, WindowOutputs

BATCH = 8  # windows; a fixed size lets the converter work out all that depends on sizes alone
_CONVERSION_VERSION = 1
_CONVERTER = "vidspan.models.cues.conversion"


class StoredCueGrounder(CueGrounder):
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        if config.get("cues_version") != reading.VERSION:
            raise VidspanError(
                f"{folder}: this model reads cues of a later version. Upgrade vidspan."
            )
        with reading_checkpoint(folder):
            weights = (folder / WEIGHTS).read_bytes()
            digest = hashlib.sha256(json.dumps(config).encode() + weights)
            self._network = _converted(folder.resolve(), digest.hexdigest()[:16])
            super().__init__(
                self._network,
                background.Background(safetensors.numpy.load(weights)[background.KEY]),
                Encoders.from_json(config["encoders"]),
                Calibration(**config["calibration"]),
                config["cues"]["embeddings"],
            )

    def prepare(self, progress: Progress) -> None:
        self._network.prepare(progress)


class _Converted:
    def __init__(self, folder: Path, digest: str) -> None:
        self._folder = folder
        self._graph = cache_folder() / "models" / f"{digest}-v{_CONVERSION_VERSION}.xml"
        self._loading = ThreadPoolExecutor(1, thread_name_prefix="vidspan")
        # Loading goes on while the query is encoded. Converting waits, as both it and the
        # encoder's conversion take much memory.
        is_stored = os.path.exists(self._graph)  # noqa: PTH110 (Path.exists may raise)
        self._runtime = self._start() if is_stored else None

    def prepare(self, progress: Progress) -> None:
        if self._runtime is None:
            with progress.task("Preparing the model (only once)"):
                self._runtime = self._start()
                self._runtime.result()

    def __call__(self, inputs: WindowInputs) -> WindowOutputs:
        self._runtime = self._runtime or self._start()
        runtime, count = self._runtime.result(), len(inputs.rows)
        batches = np.arange(count + -count % BATCH).clip(max=count - 1).reshape(-1, BATCH)
        given = [{k: v[batch] for k, v in inputs._asdict().items()} for batch in batches]
        answers = zip(*map(runtime.run, given), strict=True)
        return WindowOutputs(*(np.concatenate(parts)[:count] for parts in answers))

    def _start(self) -> Future[SmallRuntime]:
        return self._loading.submit(self._load)

    def _load(self) -> SmallRuntime:
        with suppress(RuntimeError):  # absent or damaged
            return SmallRuntime(self._graph)
        with tempfile.TemporaryDirectory() as scratch:
            made = Path(scratch, "network.xml")
            if cause := run_converter(_CONVERTER, self._folder, made):
                raise VidspanError(f"The model {self._folder} cannot be prepared: {cause}.")
            with suppress(OSError):  # the cache only saves time
                for suffix in (".bin", ".xml"):
                    content = made.with_suffix(suffix).read_bytes()
                    write_atomically(self._graph.with_suffix(suffix), content)
            return SmallRuntime(made)


_converted = lru_cache(maxsize=4)(_Converted)
