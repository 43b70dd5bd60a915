"""Stream files: safetensors with a version and a checksum. See `docs/internals/store.md`."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.features import FeatureSpec
from vidspan.core.files import write_atomically
from vidspan.streams.spec import Arrays, StreamData

FORMAT_VERSION = 1


class DamagedFileError(Exception):
    """The file is not what was written."""


def write(path: Path, data: StreamData) -> None:
    metadata = {
        "version": str(FORMAT_VERSION),
        "spec": json.dumps(asdict(data.spec)),
        "damage": data.damage,
        "crc32": _checksum(data.arrays),
    }
    metadata["header_crc32"] = _header_checksum(data.arrays, metadata)
    # safetensors writes an array's memory as is, ignoring its strides.
    arrays = {name: np.asarray(array, order="C") for name, array in data.arrays.items()}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read(path: Path, spec: FeatureSpec | None = None) -> StreamData:
    """Reads and verifies a file. One that does not have the given `spec` counts as damaged."""
    # Read whole, not mapped: on Windows a mapped file cannot be replaced by another process.
    content = path.read_bytes()
    try:
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        metadata = header["__metadata__"]
        # One flipped bit makes 3, 5 or 9 of a 1, so later formats skip those numbers.
        if (flipped := int(metadata["version"]) ^ FORMAT_VERSION) and flipped.bit_count() == 1:
            raise DamagedFileError
        if int(metadata["version"]) > FORMAT_VERSION:
            raise VidspanError(
                f"{path}: these features have format version {metadata['version']}, and this "
                f"vidspan reads up to {FORMAT_VERSION}. Upgrade vidspan."
            )
        arrays, found = safetensors.numpy.load(content), FeatureSpec(**json.loads(metadata["spec"]))
        if metadata["crc32"] != _checksum(arrays) or spec not in (None, found):
            raise DamagedFileError
        expected = _header_checksum(arrays, metadata)
        if metadata.get("header_crc32", expected) != expected:  # earlier releases wrote none
            raise DamagedFileError
        return StreamData(arrays, found, metadata["damage"])
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise DamagedFileError from error


def _header_checksum(arrays: Arrays, metadata: dict[str, str]) -> str:
    layout = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    described = json.dumps([layout, metadata["spec"], metadata["damage"]], sort_keys=True)
    return f"{zlib.crc32(described.encode()):08x}"


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
