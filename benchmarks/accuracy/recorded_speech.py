"""Transcription of recorded speech: its errors, its speed, and the search for phrases in it.

    python -m benchmarks.accuracy.recorded_speech LIBRISPEECH GRID

LIBRISPEECH has chapters of that corpus (Panayotov et al., 2015), and each becomes one video. GRID
has clips of that corpus (Cooke et al., 2006), as `s1/*.mpg` with `alignments/s1/*.align`.
The baseline is faster-whisper called directly: in int8, greedy, and with word times.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from rapidfuzz.distance import Levenshtein

import vidspan
from benchmarks.common.sounds import RATE, read_samples, write_with_sound
from vidspan.core.machine import usable_cores
from vidspan.encoders.audio.transcriber import Transcriber
from vidspan.encoders.model_ref import DEFAULT_TRANSCRIBER, resolve
from vidspan.encoders.runtime.cache import folder_for

_PHRASE_WORDS = 5
_GRID_TICKS = 25_000  # in a second

Utterance = tuple[float, float, list[str]]  # its start, its end and its words


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9']+", text.lower())


def chapters(folder: Path, work: Path) -> Iterator[tuple[Path, list[Utterance]]]:
    for listing in sorted(folder.rglob("*.trans.txt")):
        texts = dict(line.split(" ", 1) for line in listing.read_text().splitlines())
        files = sorted(listing.parent.glob("*.flac"))
        sounds = [read_samples(file) for file in files]
        edges = np.cumsum([0, *map(len, sounds)]) / RATE
        write_with_sound(video := work / f"{listing.parent.name}.mp4", np.concatenate(sounds))
        yield video, [(*edges[n : n + 2], words_of(texts[f.stem])) for n, f in enumerate(files)]


def compare(videos: dict[Path, list[Utterance]]) -> None:
    ours = Transcriber(model := resolve(DEFAULT_TRANSCRIBER))
    plain = WhisperModel(str(folder_for(model)), compute_type="int8", cpu_threads=usable_cores())
    ways = {
        "vidspan": lambda video, seconds: ours.transcribe(video, seconds, lambda _: None).lines,
        "faster-whisper": lambda video, _: plain.transcribe(
            str(video), beam_size=1, word_timestamps=True
        )[0],
    }
    totals = {name: np.zeros(2) for name in ways}
    for video, utterances in videos.items():
        said = [word for *_, words in utterances for word in words]
        for name, way in ways.items():
            began = time.perf_counter()
            heard = words_of(" ".join(line.text for line in way(video, utterances[-1][1])))
            totals[name] += time.perf_counter() - began, Levenshtein.distance(said, heard)
    count = sum(len(words) for utterances in videos.values() for *_, words in utterances)
    print(f"{sum(one[-1][1] for one in videos.values()):.0f} s of speech, {count} words")
    for name, (seconds, errors) in totals.items():
        print(f"{name}: {seconds:.1f} s, word error rate {errors / count:.1%}", flush=True)


def search_phrases(library: vidspan.Library, videos: dict[Path, list[Utterance]]) -> None:
    """Asks for the middle five words of each utterance, among all the chapters."""
    library.index(list(videos), transcribe=True, quality="fast")
    is_found = []
    for video, utterances in videos.items():
        for start, end, words in (one for one in utterances if len(one[2]) >= _PHRASE_WORDS):
            phrase = words[(len(words) - _PHRASE_WORDS) // 2 :][:_PHRASE_WORDS]
            best = library.search(" ".join(phrase), match="said", top=1)
            is_found.append(any(m.video == str(video) and start <= m.start < end for m in best))
    print(f"{sum(is_found)} of {len(is_found)} phrases come first", flush=True)


def check_starts(library: vidspan.Library, grid: Path) -> None:
    """Asks for each clip's colour, which is its second word, and for its last."""
    library.index(clips := sorted(grid.glob("s1/*.mpg")), transcribe=True, quality="fast")
    errors, by_lines, asked = [], [], 0
    for clip in clips:
        rows = map(str.split, (grid / f"alignments/s1/{clip.stem}.align").read_text().splitlines())
        timed = [(int(at) / _GRID_TICKS, word) for at, _, word in rows if word not in ("sil", "sp")]
        for start, word in (timed[1], timed[-1]):
            asked += 1
            for moment in library.search(word, within=[clip], match="said", top=1):
                if "words" in moment.matched:
                    errors.append(abs(moment.start - start))
                    line = library.search(moment.said, within=[clip], match="said", top=1)[0]
                    by_lines.append(abs(line.start - start))
    print(f"{len(errors)} of {asked} words of GRID are found")
    for name, own in (("their moments", errors), ("their lines", by_lines)):
        median, most = np.quantile(own, [0.5, 0.9])
        print(f"  {name} start {median:.2f} s off, and nine in ten within {most:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("librispeech", type=Path)
    parser.add_argument("grid", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        compare(videos := dict(chapters(arguments.librispeech, Path(work))))
        search_phrases(library := vidspan.Library(Path(work, "store"), progress=False), videos)
        check_starts(library, arguments.grid)


if __name__ == "__main__":
    main()
