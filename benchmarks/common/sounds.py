"""ESC-10's sounds (Piczak, 2015), and videos with a given sound track."""

from pathlib import Path

import av
import numpy as np

RATE = 48_000


def esc10(folder: Path, folds: str) -> list[tuple[str, np.ndarray]]:
    """The class and samples of each sound in these of the five folds."""
    paths = sorted(path for path in folder.glob("*/*.ogg") if path.name[0] in folds)
    return [(path.parent.name.partition(" - ")[2], read_samples(path)) for path in paths]


def read_samples(path: Path) -> np.ndarray:
    with av.open(str(path)) as container:
        resampler = av.AudioResampler("fltp", "mono", RATE)
        frames = (new for old in container.decode(audio=0) for new in resampler.resample(old))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def write_with_sound(path: Path, samples: np.ndarray) -> float:
    """Writes a grey video with AAC audio, and returns its duration."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 1, width=64, height=48)
        audio = container.add_stream("aac", RATE, layout="mono")
        grey = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 128, np.uint8))
        for second, first in enumerate(range(0, len(samples), RATE)):
            part = samples[None, first : first + RATE].clip(-1, 1).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(part, "fltp", "mono")
            sound.rate, sound.pts, grey.pts = RATE, first, second
            container.mux(video.encode(grey) + audio.encode(sound))
        container.mux(video.encode() + audio.encode())
    return len(samples) / RATE
