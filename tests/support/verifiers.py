"""A video of lookalike shots, and a verifier that tells them apart by a mark."""

import threading

from support.videos import shots, write_video
from vidspan.encoders.verifier import choice
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.interface import Verifier

YES, NO = 6.0, -6.0
_PERIOD = 12  # seconds, of which the last four are a red shot
_STEP = 18  # levels of green in the mark, for each shot


def write_takes(path, count):
    """Red shots amid grey. The encoder is blind to the green in each one's corner."""

    def frames():
        for time, image in shots(*[("grey", _PERIOD - 4), ("red", 4)] * count):
            if time % _PERIOD >= _PERIOD - 4:
                image = image.copy()
                image[:6, :6] = (255, _STEP * (time // _PERIOD), 0)
            yield time, image

    return write_video(path, frames())


def take_of(moment):
    start = moment["start"] if isinstance(moment, dict) else moment.start
    return int(start // _PERIOD)


class MarkReader(Verifier):
    """`answers` has log-odds by sentence and take. Any other answer is no."""

    name = "marks"

    def __init__(self):
        self.answers, self.asked = {}, []
        self.turns = threading.Semaphore(10**6)  # a test that empties this holds up the answers

    def log_odds(self, image, sentence):
        assert self.turns.acquire(timeout=60)
        take = round(image[8:24, 8:24, 1].mean() / _STEP)
        self.asked.append((sentence, take))
        return self.answers.get(sentence, {}).get(take, NO)


def use_as_built_in(monkeypatch):
    """As if the user had set VIDSPAN_VERIFY=auto."""
    asker = Asker(MarkReader())
    monkeypatch.setattr(choice, "_in_process", lambda name: asker)
    monkeypatch.setenv(choice.VARIABLE, choice.AUTO)
    return asker.verifier
