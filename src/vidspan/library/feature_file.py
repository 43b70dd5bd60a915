"""The stored form of a video's picture features. `docs/store.md` describes it."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vidspan.core.errors import VidspanError
from vidspan.core.features import FeatureSpec, PictureChange, VideoFeatures, unit_length
from vidspan.encoders.sampling import Sampler
from vidspan.encoders.video import Unfinished

FORMAT_VERSION = 1
_Arrays = dict[str, NDArray[Any]]


class DamagedFileError(Exception):
    """The file is not what was written."""


@dataclass(frozen=True)
class _Contents:
    arrays: _Arrays
    damage: str

    def group(self, prefix: str) -> _Arrays:
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}

    def features(self) -> VideoFeatures:
        return VideoFeatures(
            embeddings=unit_length(self.arrays["embeddings"]),
            times=self.arrays["times"],
            edges=self.arrays["edges"],
            change=PictureChange(**self.group("change.")),
            damage=self.damage,
        )


def as_stored(features: VideoFeatures) -> VideoFeatures:
    """Rounded as a file rounds them, so that a video's first search agrees with its later ones."""
    return _Contents(_arrays(features), features.damage).features()


def serialise(features: VideoFeatures, spec: FeatureSpec) -> bytes:
    return _pack(_arrays(features), features.damage, spec)


def serialise_unfinished(unfinished: Unfinished, spec: FeatureSpec) -> bytes:
    arrays = _arrays(unfinished.features) | {"position": np.array(unfinished.position)}
    arrays["new_since"] = np.ascontiguousarray(unfinished.new_since)
    arrays |= {f"sampler.{k}": np.array(v) for k, v in asdict(unfinished.sampler).items()}
    return _pack(arrays, unfinished.features.damage, spec)


def read(path: Path, spec: FeatureSpec) -> VideoFeatures:
    return _unpack(path, spec).features()


def read_unfinished(path: Path, spec: FeatureSpec) -> Unfinished:
    contents = _unpack(path, spec)
    state: dict[str, Any] = {
        name: array if array.ndim else array.item()
        for name, array in contents.group("sampler.").items()
    }
    new_since, position = contents.arrays["new_since"], contents.arrays["position"].item()
    return Unfinished(contents.features(), new_since, position, Sampler(**state))


def _arrays(features: VideoFeatures) -> _Arrays:
    return {
        "embeddings": features.embeddings.astype(np.float16),
        "times": features.times.astype(np.float64),
        "edges": features.edges.astype(np.float64),
        "change.times": features.change.times.astype(np.float64),
        "change.whole": features.change.whole.astype(np.float32),
        "change.local": features.change.local.astype(np.float32),
    }


def _checksum(arrays: _Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(name.encode() + arrays[name].tobytes(), checksum)
    return f"{checksum:08x}"


def _pack(arrays: _Arrays, damage: str, spec: FeatureSpec) -> bytes:
    metadata = {
        "version": str(FORMAT_VERSION),
        "spec": json.dumps(asdict(spec)),
        "damage": damage,
        "crc32": _checksum(arrays),
    }
    return safetensors.numpy.save(arrays, metadata)


def _unpack(path: Path, spec: FeatureSpec) -> _Contents:
    # Read whole, not mapped: on Windows a mapped file cannot be replaced by another process.
    content = path.read_bytes()
    try:
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        metadata = header["__metadata__"]
        if int(metadata["version"]) > FORMAT_VERSION:
            raise VidspanError(
                f"{path}: these features have format version {metadata['version']}, and this "
                f"vidspan reads up to {FORMAT_VERSION}. Upgrade vidspan."
            )
        arrays = safetensors.numpy.load(content)
        if metadata["crc32"] != _checksum(arrays) or json.loads(metadata["spec"]) != asdict(spec):
            raise DamagedFileError
        return _Contents(arrays, metadata["damage"])
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise DamagedFileError from error
