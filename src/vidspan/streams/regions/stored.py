"""The region stream's arrays, which `docs/internals/store.md` describes."""

from dataclasses import replace

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.regions import Regions
from vidspan.core.tracks import Kind, Sightings
from vidspan.streams.spec import Arrays

ENDS = "ends"  # the array with the video's first and last frame, small and grey


def pack_regions(regions: Regions) -> Arrays:
    return {
        "shots": regions.shots.astype(np.float64),
        "spans": regions.spans.astype(np.float64),
        "boxes": regions.boxes.astype(np.float32),
        "tracks": regions.tracks.astype(np.int64),
        "kinds": regions.kinds.astype(np.int8),
        "embeddings": regions.embeddings.astype(np.float16),
        "sightings.times": regions.sightings.times.astype(np.float64),
        "sightings.boxes": regions.sightings.boxes.astype(np.float32),
        "sightings.tracks": regions.sightings.tracks.astype(np.int64),
    }


def unpack_regions(arrays: Arrays) -> Regions:
    if "kinds" in arrays:
        kinds = arrays["kinds"].astype(np.intp)
        sightings = Sightings(*(arrays[f"sightings.{x}"] for x in ("times", "boxes", "tracks")))
    else:  # version 1, whose tracks were seen only in their crops
        kinds = np.full(len(arrays["spans"]), Kind.UNKNOWN)
        sightings = Sightings(arrays["times"], arrays["boxes"], arrays["tracks"])
    return Regions(
        shots=arrays["shots"],
        spans=arrays["spans"],
        boxes=arrays["boxes"],
        tracks=arrays["tracks"],
        embeddings=l2_normalise(arrays["embeddings"]),
        kinds=kinds,
        sightings=sightings,
    )


def with_regions(video: VideoFeatures, arrays: Arrays | None) -> VideoFeatures:
    return replace(video, regions=unpack_regions(arrays)) if arrays else video
