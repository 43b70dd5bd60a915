"""Finds and reads lines of text in an image, with the PP-OCRv6 models that RapidOCR ships."""

import threading
from importlib.resources import files

import numpy as np
from cachetools import cached

from vidspan.core.errors import needs_extra
from vidspan.core.machine import core_limit
from vidspan.core.spans import Floats
from vidspan.encoders.runtime.openvino_runtime import compile_graph, import_openvino
from vidspan.media.images import Pixels

OCR_MODEL = "PP-OCRv6-small"
_MIN_CONFIDENCE = 0.75  # textures and unknown scripts are read with less


class TextReader:
    """It is thread-safe. Images are RGB, and a quad is a line's four corners, (4, 2) as x and y."""

    def __init__(self) -> None:
        core = import_openvino().Core()
        with needs_extra("ocr"):
            from rapidocr import EngineType, RapidOCR
        settings = {
            "Global.log_level": "error",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.use_cls": False,
            "Det.limit_type": "max",  # images come at the scale that they are to be searched at
            "Det.limit_side_len": 2048,
            "EngineConfig.openvino.inference_num_threads": core_limit() or -1,
        }
        for stage in ("Det", "Rec"):  # without a path, RapidOCR would download the same file
            model = files("rapidocr") / "models" / f"PP-OCRv6_{stage.lower()}_small.onnx"
            settings |= {
                f"{stage}.engine_type": EngineType.OPENVINO,
                f"{stage}.model_path": str(model),
            }
        self._ocr, self._lock = RapidOCR(params=settings), threading.Lock()
        if core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name() == "f16":
            self.use_float32()

    def use_float32(self) -> None:
        """ARM's default of float16 can overflow, and RapidOCR has no setting for that."""
        blank = np.zeros((32, 32, 3), np.uint8)
        for detects in (True, False):  # it loads each model as that is first used
            self._ocr(blank, use_det=detects, use_rec=not detects)
        for engine in (self._ocr.text_det.session, self._ocr.text_rec.session):
            compiled = compile_graph(engine.model, {"INFERENCE_PRECISION_HINT": "f32"})
            engine.session = compiled.create_infer_request()

    def detect(self, image: Pixels) -> Floats:
        """Returns the quads, (lines, 4, 2)."""
        with self._lock:
            found = self._ocr(_bgr(image), use_det=True, use_rec=False)
        quads = getattr(found, "boxes", None)
        return np.array([] if quads is None else quads, np.float32).reshape(-1, 4, 2)

    def recognise(self, image: Pixels, quad: Floats) -> str:
        """Returns a line's text, or nothing if it is doubtful."""
        from rapidocr.utils.process_img import get_rotate_crop_image

        line = _bgr(get_rotate_crop_image(image, quad.astype(np.float32)))
        with self._lock:
            found = self._ocr(line, use_det=False, use_rec=True)
        is_sure = found.txts and found.scores[0] >= _MIN_CONFIDENCE
        return " ".join(found.txts[0].split()) if is_sure else ""


def _bgr(image: Pixels) -> Pixels:
    return np.ascontiguousarray(image[..., ::-1])


@cached({}, condition=threading.Condition())
def load_text_reader() -> TextReader:
    return TextReader()
