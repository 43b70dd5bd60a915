"""`vidspan mcp`, through the SDK's client."""

import asyncio
import base64
import io
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from support.clips import watch
from support.videos import COLOURS, shots, write_video
from support.waiting import eventually
from vidspan.api.confined import ConfinedLibrary
from vidspan.mcp_server import server_for

pytestmark = pytest.mark.usefixtures("colour_encoder", "brief_quiet")


@pytest.fixture
def secret(library, shoot, tmp_path):
    """A video that is in the same library, and that a link in the shoot leads to."""
    video = write_video(tmp_path / "secret.mp4", shots(("grey", 5), ("red", 7)))
    (shoot / "link.mp4").symlink_to(video)
    library.index([video, shoot])
    return video


@pytest.fixture
def call(shoot, secret, tmp_path):
    with ConfinedLibrary([str(shoot)], tmp_path / "exports") as library:

        async def call(tool, **arguments):
            async with Client(server_for(library)) as client:
                return await client.call_tool(tool, arguments)

        yield lambda tool, **arguments: asyncio.run(call(tool, **arguments))


def error(result):
    assert result.is_error
    return result.content[0].text


def test_a_moment_is_found_looked_at_and_exported(call, shoot, tmp_path):
    (found,) = call("search", query="red").structured_content["moments"]
    assert found["video"] == str(shoot / "red.mp4")
    assert (found["start"], found["end"]) == pytest.approx((10, 16), abs=0.1)

    shown = call("look", video=found["video"], start=6, end=14, frames=2).content
    assert [part.text for part in shown[::2]] == ["8.00 s", "12.00 s"]
    for part, colour in zip(shown[1::2], ("grey", "red"), strict=True):
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(part.data))))
        assert pixels.mean(axis=(0, 1)) == pytest.approx(COLOURS[colour], abs=12)

    (file,) = call("export", moments=[found], name="reds").structured_content["files"]
    assert Path(file).parent == tmp_path / "exports" / "reds"
    assert watch(Path(file))[2] == pytest.approx(6, abs=0.2)
    assert "exists already" in error(call("export", moments=[found], name="reds"))


def test_only_the_given_paths_are_reached(call, shoot, secret, tmp_path):
    listed = call("list_videos").structured_content
    assert [Path(v["video"]).name for v in listed["videos"]] == ["blue.mp4", "green.mp4", "red.mp4"]
    assert (listed["total"], listed["videos_not_yet_indexed"]) == (3, 0)
    for video in map(str, (secret, shoot / "link.mp4", shoot / ".." / "secret.mp4", shoot)):
        span = {"video": video, "start": 0, "end": 1}
        assert "not one of the listed" in error(call("look", **span))
        assert "not one of the listed" in error(call("search", query="red", video=video))
        assert "not one of the listed" in error(call("export", moments=[span], name="a"))
    span = {"video": str(shoot / "red.mp4"), "start": 0, "end": 1}
    for name, written in (("../up", "up.csv"), (str(shoot / "in"), None), ("..", "export.csv")):
        (file,) = call("export", moments=[span], name=name, format="csv").structured_content[
            "files"
        ]
        assert Path(file).parent == tmp_path / "exports"
        assert written in (None, Path(file).name)


def test_a_mistake_is_explained(call, shoot):
    video = str(shoot / "red.mp4")
    assert "within its 24 s" in error(call("look", video=video, start=30, end=31))
    assert "no moments" in error(call("export", moments=[], name="a"))
    assert "empty" in error(call("search", query=" "))


def test_new_videos_are_indexed_meanwhile(call, shoot):
    write_video(shoot / "new.mp4", shots(("blue", 3)))
    eventually(lambda: call("list_videos").structured_content["total"] == 4)


def test_the_command_talks_on_its_standard_streams(shoot, library):
    library.index(shoot)
    arguments = ["-m", "support.indexer", "0", "mcp", str(shoot)]
    command = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=Path(__file__).parent
    )

    async def session():
        async with Client(command) as client:
            return await client.list_tools(), await client.call_tool("search", {"query": "green"})

    offered, found = asyncio.run(session())
    assert {tool.name for tool in offered.tools} == {"search", "list_videos", "look"}
    assert found.structured_content["moments"][0]["video"].endswith("green.mp4")
