"""Runs a stored temporal head with OpenVINO, as importing torch takes longer than a search."""

import hashlib
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_atomically
from vidspan.core.permissions import DEFAULT_FILE, PRIVATE_FILE
from vidspan.core.progress import Progress
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.runtime.cache import cache_folder, run_converter
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime
from vidspan.models.calibration import Calibration
from vidspan.models.checkpoints.config import WEIGHTS, head_settings, is_shipped, reading_checkpoint
from vidspan.models.embedding_stats import STATS_KEY, EmbeddingStats
from vidspan.models.temporal_head import pyramid
from vidspan.models.temporal_head.grounder import TemporalHeadGrounder
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.models.temporal_head.windows import WindowInputs, WindowOutputs

BATCH = 8  # windows; a fixed size lets the converter fold all shape arithmetic into constants
_CONVERSION_VERSION = 2
_CONVERTER = "vidspan.models.checkpoints.conversion"


class ConvertedGrounder(TemporalHeadGrounder):
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        if config.get("cues_version") != pyramid.VERSION:
            raise VidspanError(f"{folder}: this model needs newer input features. Upgrade vidspan.")
        self.folder = folder
        with reading_checkpoint(folder):
            weights = (folder / WEIGHTS).read_bytes()
            digest = hashlib.sha256(json.dumps(config).encode() + weights)
            self._network = _cached_network(folder.resolve(), digest.hexdigest()[:16])
            stats = EmbeddingStats(safetensors.numpy.load(weights)[STATS_KEY])
            calibration = Calibration(**config["calibration"])
            self.encoders, head = Encoders.from_json(config["encoders"]), head_settings(config)
            reader = QueryReader(
                head["embeddings"], head["words"], self.encoders.image, head["word_choice"]
            )
            super().__init__(self._network, stats, calibration, reader)

    def prepare(self, progress: Progress) -> None:
        self._network.prepare(progress)


class _OpenVinoNetwork:
    def __init__(self, folder: Path, digest: str) -> None:
        self._folder = folder
        self._graph = cache_folder() / "models" / f"{digest}-v{_CONVERSION_VERSION}.xml"
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="vidspan")
        # A cached graph loads while the query is encoded. Conversion is deferred, as both it and
        # the encoder's conversion take much memory.
        is_cached = os.path.exists(self._graph)  # noqa: PTH110 (Path.exists may raise)
        self._runtime = self._executor.submit(self._load) if is_cached else None

    def prepare(self, progress: Progress) -> None:
        if self._runtime is None:
            with progress.task("Preparing the model (only once)"):
                self._runtime = self._executor.submit(self._load)
                self._runtime.result()

    def __call__(self, inputs: WindowInputs) -> WindowOutputs:
        self._runtime = self._runtime or self._executor.submit(self._load)
        runtime, count = self._runtime.result(), len(inputs.rows)
        batches = np.arange(count + -count % BATCH).clip(max=count - 1).reshape(-1, BATCH)
        feeds = [{k: v[batch] for k, v in inputs._asdict().items()} for batch in batches]
        outputs = zip(*map(runtime.run, feeds), strict=True)
        return WindowOutputs(*(np.concatenate(parts)[:count] for parts in outputs))

    def _load(self) -> Float32Runtime:
        with suppress(RuntimeError):  # absent or damaged
            return Float32Runtime(self._graph, is_small=True)
        with tempfile.TemporaryDirectory() as scratch:
            graph = Path(scratch, "network.xml")
            if cause := run_converter(_CONVERTER, self._folder, graph):
                raise VidspanError(f"The model {self._folder} cannot be prepared: {cause}.")
            # A user's model has learnt from their videos and labels.
            mode = DEFAULT_FILE if is_shipped(self._folder) else PRIVATE_FILE
            with suppress(OSError):  # the cache only saves time
                for suffix in (".bin", ".xml"):
                    content = graph.with_suffix(suffix).read_bytes()
                    write_atomically(self._graph.with_suffix(suffix), content, mode=mode)
            return Float32Runtime(graph)


_cached_network = lru_cache(maxsize=4)(_OpenVinoNetwork)
