"""Scores and times the search for text on screen, on generated videos.

    python -m benchmarks.accuracy.written accuracy SENTENCES.jsonl FOLDER FOOTAGE ... [--seed N]
    python -m benchmarks.accuracy.written speed SENTENCES.jsonl FOLDER FOOTAGE

The texts are the queries in an annotation file, and random codes. Videos are kept in FOLDER.
It needs the DejaVu and Noto fonts.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import vidspan
from benchmarks.common import screens
from benchmarks.common.measuring import timed

_PHRASES = 40  # present ones in each video, and as many absent


def texts_of(annotations: Path, rng: random.Random) -> Iterator[str]:
    queries = sorted({json.loads(line)["query"] for line in annotations.read_text().splitlines()})
    for query in rng.sample(queries, len(queries)):
        if 5 <= len(words := query.split()) <= 14:
            if rng.random() < 0.4:
                words.insert(rng.randrange(len(words)), screens.code(rng))
            yield " ".join(words)


def phrase_of(text: str, rng: random.Random) -> str:
    """Its code if it has one, or else two to five of its words."""
    if found := re.search(r"[A-Z]+-\d{4,}", text):
        return found[0]
    words, length = text.lstrip("$># ").split(), rng.randint(2, 5)
    first = rng.randint(0, max(len(words) - length, 0))
    return " ".join(words[first : first + length])


def plain(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def accuracy(arguments: argparse.Namespace) -> None:
    rng, totals = random.Random(arguments.seed), Counter()
    texts, library = texts_of(arguments.sentences, rng), vidspan.Library(arguments.folder / "home")
    kinds = (screens.slides, 240, 5), (screens.terminal, 50, 10), (screens.captions, 80, 10)
    for height in (720, 1080):
        for kind, seconds, rate in kinds:
            shown = list(kind(texts, rng, height, seconds))
            footage = rng.choice(arguments.footage) if kind is screens.captions else None
            video = arguments.folder / f"{kind.__name__}-{height}-{arguments.seed}.mp4"
            if not video.exists():
                screens.write(video, shown, height, rate, footage, has_clock=height == 720)
            library.index(video, quality="fast", read_text=True)
            distinct, counts = sorted({item.text for item in shown}), Counter()
            for text in rng.choices(distinct, k=_PHRASES):
                for phrase in phrase_of(text, rng), phrase_of(next(texts), rng):
                    holders = {other for other in distinct if plain(phrase) in plain(other)}
                    if len(holders) > 1:
                        continue
                    times = [time for item in shown if item.text in holders for time in item[:2]]
                    for match in ("written", "seen")[: 1 + arguments.baseline]:
                        found = library.search(phrase, within=video, match=match, top=1)
                        is_right = is_found(found, times) if times else not found
                        counts[match, bool(times), is_right] += 1
                        if not is_right and match == "written":
                            quoted = [(m.start, m.end, m.written) for m in found]
                            print("  wrong:", repr(phrase), times[:1], times[-1:], quoted)
            totals += counts
            print(video.name, summary(counts), flush=True)
    print("all", summary(totals))


def is_found(found: list[vidspan.Moment], times: list[float]) -> bool:
    if not found:
        return False
    starts, ends = (found[0].start, times[0]), (found[0].end, times[-1])
    return min(ends) - max(starts) >= 0.7 * (max(ends) - min(starts))


def summary(counts: Counter) -> str:
    return "; ".join(
        f"{match} {'found' if is_present else 'refused'} {counts[match, is_present, True]} of "
        f"{counts[match, is_present, True] + counts[match, is_present, False]}"
        for match, is_present in sorted({key[:2] for key in counts}, reverse=True)
    )


def speed(arguments: argparse.Namespace) -> None:
    texts = texts_of(arguments.sentences, rng := random.Random(arguments.seed))
    kinds = {
        "slides": (screens.slides, 3600, None, False),
        "slides-with-clock": (screens.slides, 600, None, True),
        "captions": (screens.captions, 120, arguments.footage[0], False),
    }
    for name, (kind, seconds, footage, has_clock) in kinds.items():
        shown, video = list(kind(texts, rng, 720, seconds)), arguments.folder / f"{name}.mp4"
        if not video.exists():
            screens.write(video, shown, 720, 25, footage, has_clock)
        with tempfile.TemporaryDirectory() as home:  # the second run has only the text to add
            command = "-m", "vidspan", "index", video
            times = [timed(*command, *flag, VIDSPAN_HOME=home)[0] for flag in ([], ["--read-text"])]
        print(
            f"{name}, {seconds} s: indexing {times[0]:.1f} s, reading {times[1]:.1f} s", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", choices=["accuracy", "speed"])
    parser.add_argument("sentences", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("footage", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--baseline", action="store_true", help="also score --match seen")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (accuracy if arguments.test == "accuracy" else speed)(arguments)


if __name__ == "__main__":
    main()
