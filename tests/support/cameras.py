"""Generated still cameras: a textured grey scene, in which coloured boxes come and go."""

from fractions import Fraction

import numpy as np

from support.videos import COLOURS, write_video

WIDTH, HEIGHT, RATE = 320, 180, 5
SMALL = (0.6, 0.5, 0.725, 0.667)  # 2% of the frame
PERSON = (0.45, 0.3, 0.55, 0.8)


def walking(colour, start, end, way="right"):
    """An event: someone crosses the picture."""
    ends = [(0.0, 0.3, 0.1, 0.8), (0.9, 0.3, 1.0, 0.8)]
    return colour, start, end, *(ends if way == "right" else ends[::-1])


def in_pieces(frames, paths, seconds=10):
    """Writes the frames as a recorder would, so many seconds to each path."""
    frames, count = list(frames), seconds * RATE
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        own = frames[number * count : (number + 1) * count]
        write_video(path, [(time - own[0][0], image) for time, image in own], rate=RATE)
    return paths


def camera(seconds, *events, light=lambda time: 1.0, pan=0, has_clock=False, seed=0):
    """Each event is a colour, a start, an end and a box, and perhaps a box that it moves to.

    `pan` is in pixels per frame.
    """
    generator = np.random.default_rng(seed)
    scene = generator.integers(70, 150, (9, 16, 1)).repeat(20, 0).repeat(20, 1).repeat(3, 2)
    for count in range(seconds * RATE):
        time, image = count / RATE, np.roll(scene, pan * count, axis=1)
        for colour, start, end, *boxes in events:
            if start <= time < end:
                box = boxes[0] + np.subtract(boxes[-1], boxes[0]) * (time - start) / (end - start)
                left, top, right, bottom = np.multiply(box, [WIDTH, HEIGHT] * 2).round().astype(int)
                image[top:bottom, left:right] = COLOURS.get(colour, colour)
        if has_clock:
            image[6:12, 8:14] = 255 * np.random.default_rng(int(time)).integers(2, size=(6, 6, 1))
        noisy = image * light(time) + generator.normal(0, 2, (HEIGHT, WIDTH, 1))
        yield Fraction(count, RATE), noisy.clip(0, 255).astype(np.uint8)
