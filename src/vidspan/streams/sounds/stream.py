"""The sound stream: a CLAP embedding of each window that is not silent."""

from typing import TYPE_CHECKING

import numpy as np

from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.loaded_models import loaded_once
from vidspan.streams.checkpoints import checkpoints, resumed
from vidspan.streams.spec import Arrays, Beginning, StreamData, StreamSpec, VideoInput

if TYPE_CHECKING:  # it imports transformers
    from vidspan.encoders.audio.clap import ClapEncoder

CLAP_MODEL = ModelRef("laion/clap-htsat-fused", "365dea6ef167def6676140ed93bbc43f84dabb28")
WINDOW_SECONDS = 2.0
_BATCH = 8
_RATE = 48_000  # CLAP's
_SILENCE = 1e-3  # of full scale


class SoundStream(StreamSpec):
    """`windows` has the number of each embedding's window."""

    kind, matches = "heard", ("heard", "any")
    is_optional = True
    if_missing = "an index of its sounds"
    how_to_add = "`vidspan index --listen` makes one."

    @property
    def encoder(self) -> ModelRef:
        return CLAP_MODEL

    def encode(self, video: VideoInput) -> StreamData:
        from vidspan.media.audio import read_channels

        saved = resumed(self, video) or _kept(video.beginning(self))
        done: list[tuple[int, Floats]] = list(
            zip(saved.get("windows", ()), saved.get("embeddings", ()), strict=True)
        )

        def snapshot() -> Arrays:
            embeddings = np.array([row for _, row in done] or np.zeros((0, 0)), np.float16)
            return {"windows": np.array([n for n, _ in done], np.int32), "embeddings": embeddings}

        chunks = read_channels(video.path, _RATE, _BATCH * WINDOW_SECONDS, video.duration)
        size, first = round(_RATE * WINDOW_SECONDS), done[-1][0] + 1 if done else 0
        with (
            video.progress.task(f"Listening to {video.path.name}", video.duration) as report,
            checkpoints(self, video, snapshot) as step,
        ):
            for number, channels in enumerate(chunks):
                mix = channels.sum(axis=0) / max(channels.any(axis=1).sum(), 1)
                windows = enumerate(np.split(mix, range(size, len(mix), size)), number * _BATCH)
                due = {n: w for n, w in windows if n >= first and np.abs(w).max() > _SILENCE}
                if due:
                    done += list(
                        zip(due, load_clap().encode_sounds([*due.values()], _RATE), strict=True)
                    )
                report((number + 1) * _BATCH * WINDOW_SECONDS)
                step()
        return StreamData(snapshot(), self.version)


def _kept(beginning: Beginning | None) -> Arrays:
    """The windows that still hold, of a file that has grown."""
    if beginning is None:
        return {}
    arrays = beginning.data.arrays
    is_whole = (arrays["windows"] + 1) * WINDOW_SECONDS <= beginning.until
    return {name: array[is_whole] for name, array in arrays.items()}


@loaded_once
def load_clap() -> "ClapEncoder":
    from vidspan.encoders.audio.clap import ClapEncoder

    return ClapEncoder(CLAP_MODEL)
