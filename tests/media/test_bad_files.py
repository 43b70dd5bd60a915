import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.videos import flat, restless, shots, tone, write_audio, write_video
from vidspan.core.errors import VideoError
from vidspan.media import container
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

STREAMABLE = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mkv": {},
    "a.avi": {"codec": "mpeg4"},
    "a.ts": {},
}


def refusal(path):
    with pytest.raises(VideoError) as raised:
        list(FrameReader(path))
    assert str(raised.value).startswith(f"{path}: ")
    return str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Only some words.\n" * 300, "not a video"),
        (np.random.default_rng(0).bytes(100_000), "not a video"),
    ],
    ids=["empty", "text", "noise"],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.txt"])
def test_what_is_not_a_video(write, content, cause, name):
    assert cause in refusal(write(content, name))


def test_what_is_not_a_file(tmp_path):
    assert "no such file" in refusal(tmp_path / "gone.mp4")
    assert "a folder" in refusal(tmp_path)
    assert "download it first" in refusal(Path("http://127.0.0.1/a.mp4"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_does_not_block(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    assert "a pipe" in refusal(tmp_path / "pipe.mp4")


def test_a_still_image(tmp_path):
    from PIL import Image

    Image.fromarray(flat("red")).save(tmp_path / "a.jpg")
    assert "still images" in refusal(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    ("name", "codec", "with_cover"), [("a.wav", "pcm_s16le", False), ("a.mp4", "aac", True)]
)
def test_audio_alone(tmp_path, name, codec, with_cover):
    assert "audio but no video" in refusal(
        write_audio(tmp_path / name, codec, with_cover=with_cover)
    )


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_opens_nothing_else(tmp_path, write, name, playlist):
    write_video(tmp_path / "other.ts", shots(("red", 1)))
    assert "playlists" in refusal(write(playlist.format("other.ts"), name))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"
        assert "playlists" in refusal(write(playlist.format(address), name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_limits_are_checked_before_decoding(tmp_path):
    days = write_video(tmp_path / "days.mkv", [(0, flat("red")), (80 * 3600, flat("blue"))])
    with pytest.raises(VideoError, match="over the limit of 72 hours"):
        container.probe_duration(days)
    huge = tmp_path / "huge.y4m"
    huge.write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n")
    with pytest.raises(VideoError, match="12000x12000 are over the limit of 100 megapixels"):
        container.probe_duration(huge)


def test_the_limit_on_length_holds_without_a_header(tmp_path):
    frames = [(0, flat("red")), (80 * 3600, flat("blue"))]
    path = write_video(tmp_path / "a.mkv", frames, container_options={"live": "1"})
    assert "over the limit of 72 hours" in refusal(path)


def test_an_mp4_that_lost_its_index(film):
    film.write_bytes(film.read_bytes()[:2000])
    assert "index is missing" in refusal(film)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_gives_what_is_there(tmp_path, name):
    path = write_video(tmp_path / name, restless(30), **STREAMABLE[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    reader = FrameReader(path)
    assert len(list(reader)) > 100
    assert 10 < reader.duration < 20
    assert "of a stated 30.0 s" in reader.damage


@pytest.mark.parametrize("name", STREAMABLE)
def test_decoding_goes_on_after_damage(tmp_path, name):
    path = write_video(tmp_path / name, restless(30), options={"g": "10"}, **STREAMABLE[name])
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    path.write_bytes(content)
    reader = FrameReader(path)
    assert len(list(reader)) > 200
    assert reader.duration == pytest.approx(30, abs=0.25)
    assert "damaged" in reader.damage


@pytest.mark.parametrize("name", STREAMABLE)
def test_random_damage_gives_increasing_times_or_a_clear_error(tmp_path, name):
    path = write_video(tmp_path / name, restless(6), options={"g": "10"}, **STREAMABLE[name])
    whole, generator, readable = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for _ in range(40):
        content = whole.copy()
        content[generator.integers(len(whole), size=30)] = generator.integers(256, size=30)
        content.tofile(path)
        reader = FrameReader(path)
        try:
            times = [frame.time for frame in reader if frame.image(ImageSpec(8, 8)).size]
        except VideoError:
            continue
        readable += 1
        assert times[0] >= 0
        assert (np.diff([*times, reader.duration]) > 0).all()
    assert readable > 10


_READ_BOTH = """
import sys
from pathlib import Path
from vidspan.media.frames import FrameReader
from vidspan.media.audio import read_audio

path = Path(sys.argv[1])
print(len(list(FrameReader(path))), sum(chunk.any() for chunk in read_audio(path, 8000, 1, 32)))
"""


def test_streams_that_appear_on_the_way_are_ignored(tmp_path):
    path = write_video(tmp_path / "a.ts", shots(("red", 30)), audio=(0, tone(29.5)))
    packets = np.fromfile(path, np.uint8).reshape(-1, 188)
    unknown = packets[(packets[:, 1] == 0x41) & (packets[:, 2] == 0)][-60:]  # starts of frames
    unknown[:, 1], unknown[:, 2] = 0x42, np.arange(60)  # each under a stream number of its own
    filler = np.tile(np.r_[0x47, 0x1F, 0xFF, 0x10, np.zeros(184)].astype(np.uint8), (30_000, 1))
    np.vstack([packets, filler, unknown]).tofile(path)
    # What PyAV does with them depends on memory that it never set. This makes glibc fill that.
    variables = os.environ | {"MALLOC_PERTURB_": "1"}
    read = subprocess.check_output([sys.executable, "-c", _READ_BOTH, path], env=variables)
    assert read.split() == [b"300", b"30"]
