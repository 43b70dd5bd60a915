"""`vidspan mcp`, through the SDK's client."""

import asyncio
import base64
import io
import itertools
import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from support.clips import watch
from support.videos import COLOURS, shots, subtitles, write_video
from support.waiting import eventually
from vidspan.api.confined import ConfinedLibrary
from vidspan.api.engine import Engine
from vidspan.core.errors import warn
from vidspan.core.progress import SILENT
from vidspan.encoders.model_ref import Encoders
from vidspan.exporting import writing
from vidspan.library.catalogue.catalogue import Catalogue
from vidspan.mcp import server
from vidspan.mcp.tools import server_for
from vidspan.streams.spec import IndexOptions
from vidspan.streams.speech.stream import SpeechStream

pytestmark = [
    pytest.mark.usefixtures("colour_encoder", "meanings", "brief_quiet"),
    pytest.mark.filterwarnings("ignore:.*passed over"),
]


@pytest.fixture
def secret(library, shoot, tmp_path):
    """A video that is in the same library, and that a link in the shoot leads to."""
    video = write_video(tmp_path / "secret.mp4", shots(("grey", 5), ("red", 7)))
    (shoot / "link.mp4").symlink_to(video)
    (shoot / "red.srt").symlink_to(subtitles(tmp_path / "secret.srt", (1, 2, "A banana.")))
    library.index([video, shoot])
    return video


@pytest.fixture
def call(shoot, secret, tmp_path):
    with ConfinedLibrary([str(shoot)], tmp_path / "exports") as library:

        async def call(tool, **arguments):
            async with Client(server_for(library)) as client:
                return await client.call_tool(tool, arguments)

        yield lambda tool, **arguments: asyncio.run(call(tool, **arguments))


@pytest.fixture
def exporting(shoot, library, tmp_path, monkeypatch):
    """A server whose export of two clips stalls in the second, and that export's arguments."""
    cuts = itertools.count()

    def write_cut(_, file, settings, report):
        file.write_bytes(b"part of a clip")
        for _ in range(1200 * next(cuts)):
            report(0.5)
            time.sleep(0.05)

    monkeypatch.setattr(writing, "write_cut", write_cut)
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.05)
    library.index(shoot)
    span = {"video": str(shoot / "red.mp4"), "start": 0, "end": 1}
    confined = ConfinedLibrary([str(shoot)], tmp_path / "exports")
    return server_for(confined), {"moments": [span, span], "name": "reds"}


def test_a_search_is_verified_unless_the_assistant_declines(verifier, call):
    refused = call("search", query="red").structured_content
    assert (refused["moments"], "`verify` false" in str(refused["notes"])) == ([], True)
    (moment,) = call("search", query="red", verify=False).structured_content["moments"]
    assert moment["verified"] is False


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


def test_subtitles_behind_a_link_are_not_searched_and_the_notes_say_what_is_missing(call, library):
    assert call("list_videos").structured_content["links_passed_over"] == 2
    found = call("search", query="banana", match="said").structured_content
    links, speech = found["notes"]
    assert found["moments"] == []
    assert links.startswith("2 links were passed over")
    assert speech.startswith("None of these videos has subtitles or a transcript")


def test_subtitles_behind_a_link_stay_out_while_their_video_is_indexed_again(
    shoot, secret, home, monkeypatch
):
    engine, roots, red = Engine(home, SILENT), [str(shoot)], str(shoot / "red.mp4")
    stream = SpeechStream(IndexOptions(Encoders.named()))
    scope, scan = engine.scope(roots, is_confined=True), Catalogue.scan

    def scan_and_index(catalogue, *arguments):
        monkeypatch.setattr(Catalogue, "scan", scan)
        scan(catalogue, *arguments)
        with ConfinedLibrary(roots, exports=None):
            eventually(lambda: red in engine.scope(roots).index(stream).lacking)

    monkeypatch.setattr(Catalogue, "scan", scan_and_index)
    assert len(scope.index(stream).videos) == 0


def test_an_unknown_argument_is_refused(call, shoot):
    assert "takes no 'limit'. It takes: query, video" in error(call("search", query="a", limit=1))
    span = {"video": str(shoot / "red.mp4"), "start": 0, "end": 1, "pad": 3}
    assert "pad" in error(call("export", moments=[span], name="a"))


def test_search_has_the_options_of_find(call, shoot, secret):
    def found(**arguments):
        moments = call("search", **arguments).structured_content["moments"]
        return [(Path(m["video"]).stem, round(m["start"]), round(m["end"])) for m in moments]

    every = found(query="grey", all=True, top=1, sort="time")
    assert every == [("blue", 4, 16), ("green", 0, 11), ("red", 0, 10), ("red", 16, 24)]
    assert found(query="grey", top=2, offset=1) == found(query="grey")[1:3]
    assert call("search", query="grey", top=3).structured_content["more"]
    assert found(query="grey", then="green", then_within=1) == [("green", 0, 18)]
    assert found(query="red", exclude=["red"]) == found(query="red", after="2020-01-01") == []
    assert [end - start for _, start, end in found(query="red", max_length=5)] == [5]
    assert found(frame_of=str(shoot / "blue.mp4"), frame_at=1)[0] == ("blue", 0, 4)
    assert "not one of the listed" in error(call("search", frame_of=str(secret)))


@pytest.mark.filterwarnings("ignore:A frame is missing")
def test_an_export_returns_its_warnings(call, shoot, monkeypatch):
    def write_cut(_, file, *__):
        warn("A frame is missing.")
        file.touch()

    monkeypatch.setattr(writing, "write_cut", write_cut)
    span = {"video": str(shoot / "red.mp4"), "start": 0, "end": 1}
    done = call("export", moments=[span], name="a").structured_content
    assert done["notes"] == ["A frame is missing."]


@pytest.mark.parametrize("is_terminated", [False, True])
def test_an_export_reports_progress_and_leaves_nothing_if_cancelled(
    exporting, tmp_path, is_terminated
):
    tools, arguments = exporting

    async def session():
        halfway = asyncio.Event()

        async def on_progress(progress, total, message):
            if message == "Clips: 50%, Cutting: 50%":
                halfway.set()

        async with Client(tools) as client:
            call = client.call_tool("export", arguments, progress_callback=on_progress)
            running = asyncio.create_task(call)
            await asyncio.wait_for(halfway.wait(), 30)
            assert len(list(tmp_path.glob("exports/reds/*"))) == 2
            if is_terminated:
                tools.cancel_work(seconds=30)
                assert "cancelled" in error(await running)
            else:
                running.cancel()
            await asyncio.to_thread(eventually, lambda: not any(tmp_path.glob("exports/*")), 30)

    asyncio.run(session())


def test_the_printed_setting_needs_no_environment_and_no_working_folder(
    run, shoot, home, monkeypatch
):
    monkeypatch.chdir(shoot)
    monkeypatch.setenv("HF_HOME", "models")
    printed = run("mcp", "day 2", "--export-to", "out", "--print-config").json
    setting = printed["mcpServers"]["vidspan"]
    assert setting["args"][2:] == ["mcp", str(shoot / "day 2"), "--export-to", str(shoot / "out")]
    assert setting["env"]["VIDSPAN_HOME"] == str(home)
    assert setting["env"]["HF_HOME"] == str(shoot / "models")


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
