"""One bit of the store flips. No command ends in a traceback, and indexing mends it."""

import os
import random
import shutil
import sqlite3
import warnings
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support.videos import restless, subtitles, write_video
from vidspan import Library, VidspanError, VidspanWarning
from vidspan.library.catalogue.schema import FORMAT_VERSION

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")
SEED = int(os.environ.get("VIDSPAN_FLIP_SEED", 0))
FLIPS = int(os.environ.get("VIDSPAN_FLIPS", 75))


@pytest.fixture
def footage(shoot):
    subtitles(shoot / "red.srt", (1, 3, "Good evening."), (5, 7, "The boats are coming home."))
    write_video(shoot / "busy.mp4", restless(40, 3, 2.1), rate=3)
    return shoot


def answers(library):
    searches = [
        library.search("red"),
        library.search("green"),
        library.search("boats", match="said"),
    ]
    return [[(m.video, m.start, m.end, m.matched) for m in found] for found in searches]


def flip(file, bit):
    content = bytearray(file.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    file.write_bytes(content)


def any_bit(file, generator):
    """Of a byte in use: most of a small database is zeros that nothing reads."""
    content = file.read_bytes()
    while True:
        byte = generator.randrange(len(content))
        if any(content[max(byte - 2, 0) : byte + 3]):
            return 8 * byte + generator.randrange(8)


@pytest.mark.parametrize(
    ("pattern", "share"),
    [
        ("catalogue.sqlite", 0.6),
        ("videos/*/*/*.safetensors", 0.2),
        ("index/*/**/*", 0.2),
        ("paths/*", 0.04),
    ],
)
def test_any_flipped_bit_heals(request, footage, home, colour_encoder, pattern, share):
    if pattern.startswith("index"):
        request.getfixturevalue("vector_index")
    (library := Library(progress=False)).index(footage)
    right, encoded, generator = answers(library), colour_encoder.encoded, random.Random(SEED)
    assert all(right)
    shutil.copytree(home, intact := home.with_name(f"{home.name}-intact"))
    noticed, flips = 0, round(share * FLIPS)
    for trial in range(flips):
        shutil.rmtree(home), shutil.copytree(intact, home)
        files = sorted(f for f in home.glob(pattern) if f.is_file() and f.stat().st_size)
        flip(file := generator.choice(files), bit := any_bit(file, generator))
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always", VidspanWarning)
            if trial % 2:
                with suppress(VidspanError):
                    Library().videos(), answers(Library(progress=False))
            (library := Library(progress=False)).index(footage)
        noticed += bool(warned)
        assert answers(library) == right, (file, bit)
        assert [video.status for video in library.videos()] == ["ready"] * 4, (file, bit)
    assert pattern.startswith("videos") or colour_encoder.encoded == encoded
    assert pattern.startswith("paths") or noticed > flips / 2


def test_one_bad_row_costs_no_other_video(library, footage, home):
    library.index(footage)
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as db, db:
        db.execute("UPDATE files SET anchor = '[' WHERE CAST(path AS TEXT) LIKE '%blue.mp4'")
    with pytest.warns(VidspanWarning, match="catalogue was damaged"):
        names = [Path(video.path).stem for video in library.videos()]
    assert names == ["busy", "green", "red"]
    assert library.search("boats", match="said")[0].matched[0] == "words"


@pytest.mark.parametrize("byte", [18, 19, 60, 63])  # what may write it, and read it; its version
def test_a_flip_in_the_header_is_not_taken_for_a_later_release(library, footage, home, byte):
    library.index(footage)
    for bit in (1, 3, 7):
        flip(home / "catalogue.sqlite", 8 * byte + bit)
        with pytest.warns(VidspanWarning, match="catalogue was damaged"):
            Library().prune()
        assert Library(progress=False).index(footage).encoded == 0


def test_a_flip_to_the_next_version_is_told_from_it_by_the_copy(library, footage, home):
    library.index(footage)
    flip(home / "catalogue.sqlite", 8 * 63)
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION ^ 1,)
    with pytest.warns(VidspanWarning, match="catalogue was damaged"):
        Library().prune()
