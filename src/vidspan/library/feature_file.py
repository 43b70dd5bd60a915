"""The stored form of a video's picture features. `docs/store.md` describes it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.features import FeatureSpec, PictureChange, VideoFeatures, unit_length
from vidspan.encoders.sampling import Sampler
from vidspan.encoders.video import Unfinished
from vidspan.library import array_file
from vidspan.library.array_file import Arrays, Contents


def features_in(contents: Contents) -> VideoFeatures:
    return replace(as_stored(contents), embeddings=unit_length(contents.arrays["embeddings"]))


def as_stored(contents: Contents) -> VideoFeatures:
    """With its embeddings still in float16, which is slow to convert and to work with."""
    return VideoFeatures(
        embeddings=contents.arrays["embeddings"],
        times=contents.arrays["times"],
        edges=contents.arrays["edges"],
        change=PictureChange(**contents.group("change.")),
        damage=contents.damage,
    )


def contents_of(features: VideoFeatures, spec: FeatureSpec) -> Contents:
    return Contents(_arrays(features), spec, features.damage)


def serialise_unfinished(unfinished: Unfinished, spec: FeatureSpec) -> bytes:
    arrays = _arrays(unfinished.features) | {"position": np.array(unfinished.position)}
    arrays["new_since"] = np.ascontiguousarray(unfinished.new_since)
    arrays |= {f"sampler.{k}": np.array(v) for k, v in asdict(unfinished.sampler).items()}
    return Contents(arrays, spec, unfinished.features.damage).serialise()


def read_unfinished(path: Path, spec: FeatureSpec) -> Unfinished:
    contents = array_file.read(path, spec)
    state: dict[str, Any] = {
        name: array if array.ndim else array.item()
        for name, array in contents.group("sampler.").items()
    }
    new_since, position = contents.arrays["new_since"], contents.arrays["position"].item()
    return Unfinished(features_in(contents), new_since, position, Sampler(**state))


def _arrays(features: VideoFeatures) -> Arrays:
    return {
        "embeddings": features.embeddings.astype(np.float16),
        "times": features.times.astype(np.float64),
        "edges": features.edges.astype(np.float64),
        "change.times": features.change.times.astype(np.float64),
        "change.whole": features.change.whole.astype(np.float32),
        "change.local": features.change.local.astype(np.float32),
    }
