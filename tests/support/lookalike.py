"""Generated features with the statistics of the default encoder's, and known moments."""

from dataclasses import replace

import numpy as np
from safetensors.numpy import load_file

from vidspan.core.features import FrameChange, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.regions import Regions
from vidspan.core.spans import between
from vidspan.core.tracks import Kind, Sightings
from vidspan.models.checkpoints.config import WEIGHTS, shipped_folder
from vidspan.models.embedding_stats import STATS_KEY, EmbeddingStats

STATS = EmbeddingStats(load_file(shipped_folder("demaformer") / WEIGHTS)[STATS_KEY])
_IMAGES, _SENTENCES = STATS.table


def _departures(kind, generator, count):
    """From the usual image or sentence, of unit length."""
    main = generator.normal(size=(count, len(kind) - 1)) @ kind[1:]
    return l2_normalise(main + generator.normal(0, 0.01, main.shape))


_MEANINGS = _departures(_SENTENCES, np.random.default_rng(99), 49)
_SAID = l2_normalise(_SENTENCES[0] + 0.6 * _MEANINGS)
QUERY = QueryFeatures(_SAID[0], _SAID[1:])


def _unrelated(generator, count):
    departures = _departures(_IMAGES, generator, count)
    return departures - np.outer(departures @ QUERY.embedding, QUERY.embedding)


def footage(seconds, moments, seed=0):
    """Clips of 2 s, with a cut to a new scene about every 14 s and at each end of a moment."""
    generator, moments = np.random.default_rng(seed), np.reshape(moments, (-1, 2))
    cuts = [
        t for t in range(14, int(seconds), 14) if not any(a - 9 < t < b + 9 for a, b in moments)
    ]
    cuts = np.setdiff1d(np.union1d(cuts, moments), [0, seconds])
    edges = np.union1d(np.append(np.arange(0.0, seconds, 2), seconds), cuts)
    times = between(edges).mean(axis=1)
    is_inside = ((moments[:, :1] < times) & (times < moments[:, 1:])).any(axis=0)
    meaning = 0.2 * is_inside + generator.normal(0, 0.012, len(times))
    scenes = _unrelated(generator, len(cuts) + 1)[np.searchsorted(cuts, times)]
    embeddings = _IMAGES[0] + meaning[:, None] * _MEANINGS[0]
    embeddings += 0.6 * scenes + 0.3 * _unrelated(generator, len(times))
    steps = np.arange(0.25, seconds, 0.25)
    change = np.where(np.isin(steps, cuts), 0.3, 0.01)
    return VideoFeatures(l2_normalise(embeddings), times, edges, FrameChange(steps, change, change))


def scene(seconds, moments, strength=0.2, noise=0.012, seed=0):
    """One uncut scene in clips of 2 s, to which each moment adds the query's meaning."""
    generator, moments = np.random.default_rng(seed), np.reshape(moments, (-1, 2))
    edges = np.union1d(np.append(np.arange(0.0, seconds, 2), seconds), moments)
    times = between(edges).mean(axis=1)
    is_inside = ((moments[:, :1] < times) & (times < moments[:, 1:])).any(axis=0)
    meaning = strength * is_inside + generator.normal(0, noise, len(times))
    embeddings = _IMAGES[0] + 0.6 * _unrelated(generator, 1) + meaning[:, None] * _MEANINGS[0]
    embeddings += 10 * noise * _unrelated(generator, len(times))
    return VideoFeatures(l2_normalise(embeddings), times, edges)


def still_camera(seconds, matching, others=(), seed=0):
    """Events that only their crops show. The nth event's box starts at n tenths of the width."""
    events, generator = [*matching, *others], np.random.default_rng(seed)
    spans = np.array([(t, t + 1.0) for start, end in events for t in range(start, end)])
    tracks = np.repeat(np.arange(len(events)), [end - start for start, end in events])
    meaning = 0.25 * (tracks < len(matching))[:, None] * _MEANINGS[0]
    crops = l2_normalise(_IMAGES[0] + 0.6 * _unrelated(generator, len(events))[tracks] + meaning)
    boxes = np.array([(track / 10, 0.2, track / 10 + 0.1, 0.4) for track in tracks])
    order = np.argsort(spans[:, 0], kind="stable")
    sightings = Sightings(spans[order].mean(axis=1), boxes[order], tracks[order])
    kinds = np.full(len(tracks), Kind.OTHER)
    regions = Regions(np.array([[0.0, seconds]]), spans, boxes, tracks, crops, kinds, sightings)
    return replace(scene(seconds, [], seed=seed), regions=regions)
