"""Running converted towers on the CPU, without torch."""

import os
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.machine import core_limit
from vidspan.core.spans import Floats

# OpenVINO's binding deadlocks if two threads make its first conversion of an array at once.
_binding_lock = threading.Lock()
_import_lock, _CONVERTER = threading.Lock(), "openvino.tools.ovc"
_COMPILED = "compiled"  # a folder beside a graph, which OpenVINO keys by file, settings and CPU


def import_openvino() -> Any:
    """Imports OpenVINO with its telemetry package hidden, so that nothing is sent to Intel."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    with _import_lock:
        if "openvino" not in sys.modules:
            # Its converter takes most of the import's time, so that is left until it is called.
            sys.modules[_CONVERTER] = None  # type: ignore[assignment]
            try:
                vars(import_module("openvino"))["convert_model"] = _convert_model
            finally:
                del sys.modules[_CONVERTER]
    return import_module("openvino")


def _convert_model(*arguments: Any, **settings: Any) -> Any:
    return import_module(_CONVERTER).convert_model(*arguments, **settings)


def _compile(path: Path, settings: dict[str, str], *, is_cached: bool = False) -> Any:
    """A cached model loads in a quarter of the time, but takes as much disk space again."""
    cache = path.with_name(_COMPILED)
    if is_cached and os.access(cache if cache.is_dir() else path.parent, os.W_OK):
        settings = settings | {"CACHE_DIR": str(cache)}
    return compile_graph(path, settings)


def compile_graph(graph: Any, settings: dict[str, str]) -> Any:
    """`graph` is a file, or a model in memory."""
    if limit := core_limit():  # with pinning, all such processes would share the same cores
        settings = settings | {"INFERENCE_NUM_THREADS": str(limit), "ENABLE_CPU_PINNING": "NO"}
    return import_openvino().Core().compile_model(graph, "CPU", settings)


def _infer(request: Any, inputs: Any) -> list[Floats]:
    with _binding_lock:
        request.start_async(inputs)
    request.wait()
    with _binding_lock:
        return [np.array(tensor.data) for tensor in request.output_tensors]


class Float32Runtime:
    """Runs a graph in float32 on all cores, one call at a time."""

    def __init__(
        self, graph: Path, *, is_small: bool = False, settings: dict[str, str] | None = None
    ) -> None:
        settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_MMAP": "NO"} | (settings or {})
        model = _compile(graph, settings, is_cached=is_small)
        self._request, self._lock = model.create_infer_request(), threading.Lock()
        # Conversion drops the inputs that a model does not use, or leaves them with a size of 0.
        ports = [port for port in model.inputs if 0 not in port.partial_shape.get_max_shape()]
        self._names = {name for port in ports for name in port.names}

    def run(self, inputs: dict[str, NDArray[Any]]) -> list[Floats]:
        used = {name: array for name, array in inputs.items() if name in self._names}
        with self._lock:
            return _infer(self._request, used)


class TextRuntime(Float32Runtime):
    """Runs the text tower with memory-mapped weights as inputs: constants take 1 s to repack."""

    def __init__(self, graph: Path, weights: Path) -> None:
        # In float32, as casting the weights to bf16 would take longer than a few queries.
        super().__init__(graph, is_small=True)
        # OpenVINO shares only arrays that are writable. Nothing is written to them.
        self._weights = {n: np.load(weights / n, "c") for n in self._names if n.endswith(".npy")}
        with _binding_lock:
            for name, matrix in self._weights.items():
                self._request.set_tensor(name, import_openvino().Tensor(matrix, shared_memory=True))


class ImageRuntime:
    """Encodes one image on each group of cores, which beats sharing a batch among them all."""

    max_batch_size = 1

    def __init__(self, path: Path, precision: str) -> None:
        """For "int8", the graph must be a quantised one."""
        self.name, floats = f"OpenVINO, {precision}", "bf16" if precision == "bf16" else "f32"
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": floats}
        self._model = _compile(path, settings, is_cached=precision == "int8")
        self.streams: int = self._model.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._local = threading.local()

    def encode(self, images: NDArray[np.uint8]) -> Floats:
        if not hasattr(self._local, "request"):
            self._local.request = self._model.create_infer_request()
        return _infer(self._local.request, [images])[0]
