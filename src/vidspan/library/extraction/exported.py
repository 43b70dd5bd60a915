"""Reads and writes feature files outside the store: `vidspan extract`'s, or plain arrays."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import VideoFeatures
from vidspan.datasets.features.plain import FEATURE_SUFFIXES, read_features
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.library.store import stream_file
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stored import with_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import StreamData

SUFFIX = ".safetensors"
SUFFIXES = (SUFFIX, *FEATURE_SUFFIXES)
_REGIONS = "regions."  # the prefix of their arrays, among those of the frames


def audio_file(frames_file: Path) -> Path:
    return frames_file.with_suffix(f".sound{SUFFIX}")


def check_replaceable(target: Path) -> None:
    """Refuses to overwrite anything but earlier features: it may be someone's only copy."""
    for path in (target, audio_file(target)):
        if path.exists():
            _read(path, "Move it, or give another --out")


def write(target: Path, streams: Mapping[str, StreamData]) -> None:
    """`streams` are by kind."""
    if audio := streams.get(AudioStream.kind):
        stream_file.write(audio_file(target), audio)
    frames, regions = streams[FrameStream.kind], streams[RegionStream.kind]
    arrays = {_REGIONS + name: array for name, array in regions.arrays.items()}
    stream_file.write(target, replace(frames, arrays=frames.arrays | arrays))


def read(path: Path, duration: float | None, encoders: Encoders) -> VideoFeatures:
    """Reads one video's features. Only plain arrays need `duration`, as they have no times."""
    if encoders.audio and not audio_file(path).exists():
        raise VidspanError(
            f"{audio_file(path)}: no such file, and the model needs audio. "
            f"Make it with `vidspan extract --sound {encoders.audio}`."
        )
    audio = _read_checked(encoders.audio, audio_file(path)) if encoders.audio else None
    if path.suffix.lower() != SUFFIX:
        return with_audio(read_features(path, duration), audio)
    data = _read_checked(encoders.image, path)
    return with_audio(with_regions(unpack_frames(data), data.group(_REGIONS)), audio)


def _read_checked(encoder: ModelRef, path: Path) -> StreamData:
    data = _read(path, "Make it again with `vidspan extract`")
    maker = ModelRef(data.spec.encoder, data.spec.revision)
    if not maker.is_same_model(encoder):
        raise VidspanError(
            f"{path}: these features are from {maker.described()}, but the model reads those of "
            f"{encoder.described()}. Extract them with that encoder, or give another --model."
        )
    return data


def _read(path: Path, remedy: str) -> StreamData:
    try:
        return stream_file.read(path)
    except stream_file.DamagedFileError:
        raise VidspanError(f"{path}: not vidspan's features, or damaged. {remedy}.") from None
    except OSError as error:
        raise VidspanError(f"{path}: cannot be read ({reason(error)}). {remedy}.") from error
