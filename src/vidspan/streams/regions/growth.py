"""Joins the crops of a file that has grown since to those of its new end."""

import numpy as np

from vidspan.streams.regions.background import HOLD_SECONDS
from vidspan.streams.spec import Arrays, Beginning

LEAD_SECONDS = 2 * HOLD_SECONDS  # scanned again before the cut, to learn the background


def cut_time(beginning: Beginning) -> float:
    """The time from which crops are chosen anew: the start of any track that was under way."""
    spans, tracks = beginning.data.arrays["spans"], beginning.data.arrays["tracks"]
    is_under_way = np.isin(tracks, tracks[spans[:, 1] > beginning.until])
    first = spans[is_under_way, 0].min(initial=beginning.until)
    return float(max(first, beginning.until - HOLD_SECONDS))


def joined(earlier: Arrays, later: Arrays, cut: float) -> Arrays:
    """`later` has only the crops from `cut` on."""
    is_kept = earlier["times"] < cut
    kept = {name: array[is_kept] for name, array in earlier.items() if name != "shots"}
    kept["spans"] = kept["spans"].clip(max=cut)
    added = later | {"tracks": later["tracks"] + kept["tracks"].max(initial=-1) + 1}
    # Without crops, embeddings have no width.
    parts = [part for part in (kept, added) if len(part["times"])] or [added]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in kept}

    before = earlier["shots"][earlier["shots"][:, 0] < cut].clip(max=cut)
    after = later["shots"][later["shots"][:, 1] > cut].clip(min=cut)
    if len(before) and len(after) and before[-1, 1] == after[0, 0]:  # one shot runs through
        after[0, 0] = before[-1, 0]
        before = before[:-1]
    return arrays | {"shots": np.concatenate([before, after])}
