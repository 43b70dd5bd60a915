"""Generated still cameras: a textured grey scene, in which coloured boxes come and go."""

from fractions import Fraction

import numpy as np

from support.videos import COLOURS

WIDTH, HEIGHT, RATE = 320, 180, 5
SMALL = (0.6, 0.5, 0.725, 0.667)  # 2% of the frame


def camera(seconds, *events, light=lambda time: 1.0, pan=0, has_clock=False):
    """Each event is a colour, a start, an end and a box. `pan` is in pixels per frame."""
    generator = np.random.default_rng(0)
    scene = generator.integers(70, 150, (9, 16, 1)).repeat(20, 0).repeat(20, 1).repeat(3, 2)
    for count in range(seconds * RATE):
        time, image = count / RATE, np.roll(scene, pan * count, axis=1)
        for colour, start, end, box in events:
            if start <= time < end:
                left, top, right, bottom = np.multiply(box, [WIDTH, HEIGHT] * 2).round().astype(int)
                image[top:bottom, left:right] = COLOURS[colour]
        if has_clock:
            image[6:12, 8:14] = 255 * np.random.default_rng(int(time)).integers(2, size=(6, 6, 1))
        noisy = image * light(time) + generator.normal(0, 2, (HEIGHT, WIDTH, 1))
        yield Fraction(count, RATE), noisy.clip(0, 255).astype(np.uint8)
