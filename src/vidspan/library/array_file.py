"""The container of everything that is stored about a video: see `docs/store.md`."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vidspan.core.errors import VidspanError
from vidspan.core.features import FeatureSpec

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


class DamagedFileError(Exception):
    """The file is not what was written."""


@dataclass(frozen=True)
class Contents:
    arrays: Arrays
    spec: FeatureSpec
    damage: str = ""  # of the video

    def group(self, prefix: str) -> Arrays:
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}

    def serialise(self) -> bytes:
        metadata = {
            "version": str(FORMAT_VERSION),
            "spec": json.dumps(asdict(self.spec)),
            "damage": self.damage,
            "crc32": _checksum(self.arrays),
        }
        # safetensors writes an array's memory as it lies, whatever its strides.
        in_order = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        return safetensors.numpy.save(in_order, metadata)


def read(path: Path, spec: FeatureSpec | None = None) -> Contents:
    """A file that is not of the given `spec` counts as damaged."""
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
        arrays, own = safetensors.numpy.load(content), FeatureSpec(**json.loads(metadata["spec"]))
        if metadata["crc32"] != _checksum(arrays) or spec not in (None, own):
            raise DamagedFileError
        return Contents(arrays, own, metadata["damage"])
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise DamagedFileError from error


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
