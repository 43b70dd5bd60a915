"""Running converted towers on the processor, without torch."""

import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.machine import core_limit
from vidspan.core.spans import Floats
from vidspan.media.pictures import Pixels

# OpenVINO's binding deadlocks if two threads make its first conversion of an array at once.
_converting = threading.Lock()


def import_openvino() -> Any:
    """Importing OpenVINO reports to Intel, unless its telemetry package seems to be absent."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _compile(path: Path, settings: dict[str, str]) -> Any:
    if limit := core_limit():  # pinned, all such processes would take the same cores
        settings = settings | {"INFERENCE_NUM_THREADS": str(limit), "ENABLE_CPU_PINNING": "NO"}
    return import_openvino().Core().compile_model(path, "CPU", settings)


def _infer(request: Any, inputs: Any) -> list[Floats]:
    with _converting:
        request.start_async(inputs)
    request.wait()
    with _converting:
        return [np.array(tensor.data) for tensor in request.output_tensors]


def _has_bf16() -> bool:
    return "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class SmallRuntime:
    """One call at a time, on all cores, in float32."""

    def __init__(self, graph: Path) -> None:
        model = _compile(graph, {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_MMAP": "NO"})
        self._request, self._in_use = model.create_infer_request(), threading.Lock()
        self._names = {name for port in model.inputs for name in port.names}

    def run(self, given: dict[str, NDArray[Any]]) -> list[Floats]:
        # Conversion drops the inputs that a model does not use.
        used = {name: array for name, array in given.items() if name in self._names and array.size}
        with self._in_use:
            return _infer(self._request, used)


class TextRuntime(SmallRuntime):
    """Its weights are inputs, mapped from files. As constants they take a second to repack."""

    def __init__(self, graph: Path, weights: Path) -> None:
        super().__init__(graph)  # casting the weights to bf16 would take longer than a few queries
        # OpenVINO shares only arrays that are writable. Nothing is written to them.
        self._weights = {n: np.load(weights / n, "c") for n in self._names if n.endswith(".npy")}
        with _converting:
            for name, matrix in self._weights.items():
                self._request.set_tensor(name, import_openvino().Tensor(matrix, shared_memory=True))

    def encode(self, vectors: Floats, tokens: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        """See `towers.TextTower`."""
        return self.run({"vectors": vectors, "tokens": tokens, "mask": mask})[0]


class PictureRuntime:
    """Encodes one picture on each group of cores, which beats sharing a batch among them all."""

    largest_batch = 1

    def __init__(self, path: Path) -> None:
        precision = "bf16" if _has_bf16() else "f32"
        self.name = f"OpenVINO, {precision}"
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
        self._model = _compile(path, settings)
        self.streams: int = self._model.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._of_thread = threading.local()

    def encode(self, pictures: Pixels) -> Floats:
        if not hasattr(self._of_thread, "request"):
            self._of_thread.request = self._model.create_infer_request()
        return _infer(self._of_thread.request, [pictures])[0]
