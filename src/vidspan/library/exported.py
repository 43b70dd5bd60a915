"""Features as files in a folder of the user's: those of `vidspan extract`, or plain arrays."""

from pathlib import Path

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import FeatureSpec, VideoFeatures
from vidspan.core.files import write_atomically
from vidspan.datasets.feature_files import FEATURE_SUFFIXES, read_features
from vidspan.encoders.source import Encoders, Source
from vidspan.library import array_file, feature_file
from vidspan.library.array_file import Contents
from vidspan.library.extractor import joined

SUFFIX = ".safetensors"
SUFFIXES = (SUFFIX, *FEATURE_SUFFIXES)


def sound_file(picture_file: Path) -> Path:
    return picture_file.with_suffix(f".sound{SUFFIX}")


def check_replaceable(target: Path) -> None:
    """Earlier features may be replaced. Anything else there may be someone's only copy."""
    for path in (target, sound_file(target)):
        if path.exists():
            _read(path, "Move it, or give another --out")


def write(target: Path, picture: VideoFeatures, spec: FeatureSpec, sound: Contents | None) -> None:
    if sound:
        write_atomically(sound_file(target), sound.serialise())
    write_atomically(target, feature_file.contents_of(picture, spec).serialise())


def read(path: Path, duration: float | None, encoders: Encoders) -> VideoFeatures:
    """`duration` is needed only for plain arrays, which have no times."""
    if encoders.sound and not sound_file(path).exists():
        raise VidspanError(
            f"{sound_file(path)}: no such file, and the model listens. "
            f"Make it with `vidspan extract --sound {encoders.sound}`."
        )
    sound = _made_by(encoders.sound, sound_file(path)) if encoders.sound else None
    if path.suffix.lower() != SUFFIX:
        return joined(read_features(path, duration), sound)
    return joined(feature_file.features_in(_made_by(encoders.picture, path)), sound)


def _made_by(source: Source, path: Path) -> Contents:
    contents = _read(path, "Make it again with `vidspan extract`")
    if not (maker := Source(contents.spec.encoder, contents.spec.revision)).is_same_as(source):
        raise VidspanError(
            f"{path}: these features are from {maker.described()}, but the model reads those of "
            f"{source.described()}. Extract them with that encoder, or give another --model."
        )
    return contents


def _read(path: Path, remedy: str) -> Contents:
    try:
        return array_file.read(path)
    except array_file.DamagedFileError:
        raise VidspanError(f"{path}: not vidspan's features, or damaged. {remedy}.") from None
    except OSError as error:
        raise VidspanError(f"{path}: cannot be read ({reason(error)}). {remedy}.") from error
