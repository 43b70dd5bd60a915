"""Draws a video's saliency curve as a sparkline in the terminal."""

import math
import os
import sys
from itertools import pairwise

import click

from vidspan.core.features import Curve

_CELLS = 40
_BLOCKS, _PLAIN = "▁▂▃▄▅▆▇█", "_.-=*#"


def timeline(curve: Curve, start: float, end: float) -> str:
    """Returns the sparkline, with the moment highlighted and in brackets."""
    is_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    marks, cell = _BLOCKS if is_unicode else _PLAIN, curve.edges[-1] / _CELLS
    first = min(round(start / cell), _CELLS - 1)
    stop = max(round(end / cell), first + 1)
    line = ""
    for begin, finish in pairwise(cell * number for number in range(_CELLS + 1)):
        overlaps = (curve.edges[:-1] <= begin + cell / 2) & (curve.edges[1:] >= begin + cell / 2)
        inside = (curve.edges[:-1] >= begin) & (curve.edges[1:] <= finish)
        peak = curve.values[overlaps | inside].max(initial=0.0)
        line += marks[min(math.floor(peak * len(marks)), len(marks) - 1)]
    before, moment, after = line[:first], f"[{line[first:stop]}]", line[stop:]
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return before + moment + after
    before, after = (click.style(part, dim=True) for part in (before, after))
    return before + click.style(moment, "yellow") + after
