"""A library's curves and embeddings, as arrays for other programs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vidspan.api.engine import Engine, Model
from vidspan.api.request import Request, check_query
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.files.paths import PathLike, path_list
from vidspan.library.storage import LostStreamError
from vidspan.search.scope import MissingFileError, Scope, ScopedIndex
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.spec import IndexOptions


def curve(engine: Engine, model: Model, query: str, video: PathLike) -> tuple[Floats, Floats]:
    _check([query])
    with _stored(engine, model, video) as (scope, _):
        found = engine.searchers([Request(query)], model)[0].curve(scope)
    assert found
    return np.array(found.edges, np.float64), np.array(found.values, np.float64)


def video_embeddings(engine: Engine, model: Model, video: PathLike) -> tuple[Floats, Floats]:
    with _stored(engine, model, video) as (_, index):
        ((key, _),) = index.videos.items()  # looking it up checks that the file is unchanged
        frames = unpack_frames(index.read(key))
    return np.array(frames.times, np.float64), l2_normalise(frames.embeddings)


def text_embeddings(engine: Engine, model: Model, sentences: str | Iterable[str]) -> Floats:
    _check(listed := [sentences] if isinstance(sentences, str) else list(sentences))
    (encoder := vision_text.load_encoder(model.encoders.image)).prepare(engine.progress)
    return np.array([query.embedding for query in encoder.encode_queries(listed)], np.float32)


def _check(sentences: list[str]) -> None:
    if not sentences:
        raise VidspanError("There are no sentences. Give one, or a list of them.")
    for sentence in sentences:
        if not isinstance(sentence, str):
            raise VidspanError(f"{excerpt(sentence)} is not text. Give a sentence.")
        check_query(sentence)


@contextmanager
def _stored(engine: Engine, model: Model, video: PathLike) -> Iterator[tuple[Scope, ScopedIndex]]:
    name, *others = path_list(video)
    if others or Path(name).is_dir():
        raise VidspanError(f"{name}: give one video, not a folder or a list.")
    index = (scope := engine.scope([name])).index(FrameStream(IndexOptions(model.encoders)))
    if len(index.videos) != 1:
        raise VidspanError(f"{name}: it is not indexed with this encoder. Index it first.")
    try:
        yield scope, index
    except MissingFileError:
        raise VidspanError(f"{name}: it has changed or gone since it was indexed.") from None
    except LostStreamError as error:
        raise VidspanError(f"{name}: its stored features {error.cause}. {error.remedy}") from None
