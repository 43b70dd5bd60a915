"""Runs DETR (Carion et al., 2020) on the CPU, without torch."""

import math
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.core.device import requested_precision
from vidspan.core.errors import ModelUnavailableError, VidspanError, reason
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, Indices
from vidspan.core.tracks import Kind, box_iou
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime import cache as model_cache
from vidspan.encoders.runtime.manifest import IMAGE_TOWER
from vidspan.encoders.runtime.openvino_runtime import ImageRuntime
from vidspan.encoders.runtime.precision import has_bf16
from vidspan.media.images import ImageSpec, Pixels

DETR = ModelRef("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
_CONVERTER = "vidspan.encoders.detector.conversion"
_PIXELS = 200_000  # of its input; a fifth of what it was trained on, which is five times as fast
_MIN_SIDE = 32  # pixels, which its backbone takes in one step
# COCO's numbers: person; bicycle to boat; bird to giraffe.
_CLASSES = {Kind.PERSON: slice(1, 2), Kind.VEHICLE: slice(2, 10), Kind.ANIMAL: slice(16, 26)}
_MIN_CONFIDENCE = 0.7
_SAME_OBJECT = 0.6  # the IoU of two boxes of one kind


class Detections(NamedTuple):
    boxes: Floats  # (objects, 4)
    kinds: Indices
    confidences: Floats


class Detector:
    """Thread-safe. Nothing is downloaded or loaded before `prepare`."""

    def __init__(self) -> None:
        self._runtime: ImageRuntime | None = None
        self._lock = threading.Lock()

    def prepare(self, progress: Progress) -> int:
        """Returns how many images it can take at once."""
        with self._lock:
            self._runtime = self._runtime or _load(progress)
            return self._runtime.streams

    def image_spec(self, aspect: float) -> ImageSpec:
        """The size at which it sees a frame whose width is `aspect` times its height."""
        width, height = (round(math.sqrt(_PIXELS * ratio)) for ratio in (aspect, 1 / aspect))
        return ImageSpec(max(width, _MIN_SIDE), max(height, _MIN_SIDE))

    def detect(self, image: Pixels) -> Detections:
        assert self._runtime, "prepare comes first"
        (rows,) = self._runtime.encode(image[None])
        centres, sizes, classes = rows[:, :2], rows[:, 2:4], rows[:, 4:]
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        # Summed, as it may be sure of a vehicle and unsure whether that is a car or a truck.
        by_kind = np.column_stack([classes[:, own].sum(axis=1) for own in _CLASSES.values()])
        kinds, confidences = np.array(list(_CLASSES))[by_kind.argmax(axis=1)], by_kind.max(axis=1)
        kept = list[int]()
        for number in np.argsort(-confidences)[: (confidences >= _MIN_CONFIDENCE).sum()]:
            is_same = box_iou(boxes[number], boxes[kept]) > _SAME_OBJECT
            if not (is_same & (kinds[kept] == kinds[number])).any():
                kept.append(number)
        return Detections(boxes[kept], kinds[kept], confidences[kept])


@cache
def load_detector() -> Detector:
    return Detector()


def _load(progress: Progress) -> ImageRuntime:
    try:
        folder = model_cache.converted(DETR, progress, _convert, kind="detector")
    except VidspanError as error:
        raise ModelUnavailableError(
            f"Things at a still camera are found with the detector {DETR}, which is unavailable "
            f"({reason(error.__cause__ or error)}). Check the network and the free disk space."
        ) from error
    precision = "bf16" if has_bf16() and requested_precision() != "f32" else "f32"
    try:
        return ImageRuntime(folder / IMAGE_TOWER, precision)
    except RuntimeError as error:
        raise ModelUnavailableError(model_cache.cannot_load(folder, error)) from error


def _convert(original: Path, target: Path) -> None:
    if cause := model_cache.run_converter(_CONVERTER, original, target):
        raise VidspanError(cause)
