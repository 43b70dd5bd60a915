"""Reading an exported file as a player would."""

from fractions import Fraction

import av
import numpy as np

from support.videos import frame_number
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec


def watch(path):
    """Each frame's time and number, and the duration."""
    reader = FrameReader(path)
    frames = [(frame.time, frame_number(frame.image(ImageSpec(96, 64)))) for frame in reader]
    assert not reader.damage
    return *map(list, zip(*frames, strict=True)), reader.duration


def beeps(path, track=0):
    """The times at which audio sets in."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=track))
        origin = container.start_time / av.time_base
    resampler = av.AudioResampler("fltp")
    samples = np.concatenate([out.to_ndarray()[0] for f in frames for out in resampler.resample(f)])
    loud = np.flatnonzero(np.abs(samples) > 0.1) / frames[0].rate + frames[0].time - origin
    return loud[np.diff(loud, prepend=-1) > 0.2].tolist()


def beeping(seconds, times, codec="aac", layout="mono", language="eng", offset=0):
    """For `write_video`'s `before`: an audio track with a beep at each of these times."""

    def add(output):
        stream, rate = output.add_stream(codec, rate=48000, layout=layout), 48000
        stream.metadata["language"] = language
        samples = np.zeros((stream.channels, round(seconds * rate)), np.float32)
        for time in times:
            samples[:, round(time * rate) :][:, :4800] = 0.5 * np.cos(np.arange(4800) / 8)
        packets = []
        for first in range(0, samples.shape[1], 4800):
            packed = samples[:, first : first + 4800].T.reshape(1, -1).copy()
            frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
            frame.rate, frame.pts, frame.time_base = rate, first + offset * rate, Fraction(1, rate)
            packets += stream.encode(frame)
        return packets + stream.encode()

    return add
