"""Shows a verifier a frame of a video."""

import threading
from pathlib import Path

from cachetools import LRUCache

from vidspan.core.errors import VideoError
from vidspan.core.files import FileState
from vidspan.core.progress import Progress
from vidspan.encoders.verifier.interface import Verifier
from vidspan.media.frames import FrameReader

_ANSWERS_KEPT = 10_000  # so that a longer page, or the same search again, asks only what is new


class Asker:
    """Thread-safe."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self._answers = LRUCache[object, float](_ANSWERS_KEPT)
        self._lock = threading.Lock()

    def log_odds(
        self, sentence: str, video: Path, time: float, duration: float, progress: Progress
    ) -> float:
        """That the frame at `time` shows what the sentence says.

        Raises:
            VideoError: If the frame cannot be read.
            VerifierError: If the verifier gives no answer.
        """
        key = sentence, video, FileState.at(video), time
        with self._lock:
            if key in self._answers:
                return self._answers[key]
        if (frame := next(FrameReader(video).frames_from(time, duration), None)) is None:
            raise VideoError(f"{video}: it has no frame at {time:g} s.")
        self.verifier.prepare(progress)
        image = frame.image(self.verifier.image_spec(frame.aspect))
        answer = self.verifier.log_odds(image, sentence)
        with self._lock:
            self._answers[key] = answer
        return answer
