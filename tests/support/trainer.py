"""The server's training process, with the colour encoder. VIDSPAN_EPOCHS sets its length."""

import os
import sys

import pytest

from support.colour_encoder import use_colour_encoder
from support.detector import use_colour_detector
from vidspan.web.state.trainer import main

if __name__ == "__main__":
    use_colour_encoder(pytest.MonkeyPatch())
    use_colour_detector(pytest.MonkeyPatch())
    main([*sys.argv[1:], f"train.epochs={os.environ.get('VIDSPAN_EPOCHS', 2)}", "train.pictures=0"])
