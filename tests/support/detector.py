"""A detector that takes some colours for things, so that no test needs the real one."""

import numpy as np
from scipy import ndimage

from vidspan.core.tracks import Kind
from vidspan.encoders.detector import detector
from vidspan.media.images import ImageSpec


class ColourDetector:
    """`kinds` maps colours, as red, green and blue, to what they are. At first it knows none."""

    def __init__(self):
        self.kinds, self.looks = {}, 0
        self.on_look = lambda count: None

    def prepare(self, progress):
        return 1

    def image_spec(self, aspect):
        return ImageSpec(160, 90)

    def detect(self, image):
        self.on_look(self.looks)
        self.looks += 1
        boxes, kinds = [], []
        for colour, kind in self.kinds.items():
            labels, _ = ndimage.label(np.abs(image - np.array(colour)).max(axis=-1) < 50)
            for rows, columns in ndimage.find_objects(labels):
                if min(rows.stop - rows.start, columns.stop - columns.start) < 3:
                    continue  # a speck that compression left
                boxes.append((columns.start, rows.start, columns.stop, rows.stop))
                kinds.append(Kind(kind))
        boxes = np.reshape(boxes, (-1, 4)) / [160, 90, 160, 90]
        return detector.Detections(boxes, np.array(kinds, int), np.ones(len(kinds)))


def use_colour_detector(monkeypatch):
    found = ColourDetector()
    monkeypatch.setattr(detector, "load_detector", lambda: found)
    return found
