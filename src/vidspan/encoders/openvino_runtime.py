"""Running converted towers on the processor, without torch."""

import sys
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats
from vidspan.media.pictures import Pixels


def import_openvino() -> Any:
    """Importing OpenVINO reports to Intel, unless its telemetry package seems to be absent."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _compile(path: Path, settings: dict[str, str]) -> Any:
    return import_openvino().Core().compile_model(path, "CPU", settings)


def _has_bf16() -> bool:
    return "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class TextRuntime:
    def __init__(self, path: Path) -> None:
        # Always float32: casting the weights would take longer than a few queries do.
        self._model = _compile(path, {"INFERENCE_PRECISION_HINT": "f32"})

    def encode(self, vectors: Floats, tokens: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        """See `towers.TextTower`."""
        given = {"vectors": vectors, "tokens": tokens, "mask": mask}
        # Conversion drops the inputs that a model does not use.
        used = {name for port in self._model.inputs for name in port.names} & given.keys()
        return np.array(self._model.create_infer_request().infer({n: given[n] for n in used})[0])


class PictureRuntime:
    """Encodes one picture on each group of cores, which beats sharing a batch among them all."""

    def __init__(self, path: Path) -> None:
        precision = "bf16" if _has_bf16() else "f32"
        self.name = f"OpenVINO, {precision}"
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
        self._requests = import_openvino().AsyncInferQueue(_compile(path, settings))
        self._requests.set_callback(
            lambda request, future: future.set_result(request.get_output_tensor().data[0].copy())
        )

    def submit(self, picture: Pixels) -> Future[Floats]:
        """Waits only until a core is free."""
        future: Future[Floats] = Future()
        self._requests.start_async([picture[None]], future)
        return future

    def finish(self) -> None:
        self._requests.wait_all()
