"""Searching a long video while it is being encoded."""

import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support.page import cards, search
from support.videos import shots, write_video
from support.waiting import eventually
from vidspan.streams.frames import encoding
from vidspan.web.state import drafts

# The draft takes four frames: grey, red, grey and blue. It falls between the green's key frames.
SHOTS = ("grey", 5), ("green", 3), ("grey", 42), ("red", 40), ("grey", 50), ("blue", 40)
DRAFT_FRAMES = 4


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(drafts, "MIN_SECONDS", 100)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def paused(folder, colour_encoder):
    """Adds the long video, and holds its indexing before a number of frames has been encoded."""

    @contextmanager
    def pause(client, before, name="long.mp4"):
        reached, released = threading.Event(), threading.Event()
        colour_encoder.on_image = lambda n: n == before and (reached.set(), released.wait(60))
        options = {"g": "10", "sc_threshold": "0"}
        write_video(folder / name, shots(*SHOTS, rate=2), rate=2, options=options)
        job = client.post("/api/jobs/index", json={}).json()["id"]
        try:
            assert reached.wait(60)
            yield job
        finally:
            released.set()
        client.wait()

    return pause


def answer(client, query):
    return client.get("/api/search", params={"query": query, "top": 1}).raise_for_status().json()


@pytest.mark.parametrize("was_skipped", [False, True], ids=["new", "cut off before"])
@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_rough_answer_comes_first_and_says_so(serve, folder, paused, library, was_skipped):
    if was_skipped:
        (folder / "long.mp4").write_bytes(b"only the beginning")
    client = serve(folder)
    with paused(client, DRAFT_FRAMES):
        found = answer(client, "red")
        (moment,) = found["moments"]
        assert moment["start"] < 70 < moment["end"] < 120
        assert moment["video"]["is_partial"]
        assert "partial" in found["notes"][0]
        assert client.get("/api/files").json()["files"][0]["status"] == "partly indexed"
        assert client.get(f"/api/videos/{moment['video']['id']}/file").is_success
        assert not any(video.status == "ready" for video in library.videos())
    found = answer(client, "red")
    (moment,) = found["moments"]
    assert (moment["start"], moment["end"], moment["video"]["is_partial"]) == (50, 90, False)
    assert found["notes"] == []


def test_what_is_encoded_replaces_the_draft_as_it_goes(serve, folder, paused, monkeypatch):
    monkeypatch.setattr(encoding, "SECONDS_BETWEEN_SAVES", 0)
    client = serve(folder)
    with paused(client, DRAFT_FRAMES + 3):  # the first three shots are done
        curve = client.get(f"/api/videos/{client.id_of('long')}/saliency?query=green").json()
        assert (curve["edges"][:3], curve["values"][:3]) == ([0, 5, 8], [0, 1, 0])
        ((_, start, end),) = client.search(query="blue", top=1)
        assert start < 160 < end == 180


def test_cancelling_leaves_no_draft(serve, folder, paused):
    client = serve(folder)
    with paused(client, DRAFT_FRAMES) as job:
        client.post(f"/api/jobs/{job}/cancel")
    assert client.get("/api/videos").json()["total"] == 0


def test_a_video_whose_features_are_stored_gets_no_draft(serve, folder, paused, colour_encoder):
    client = serve(folder)
    with paused(client, 0):
        pass
    encoded = colour_encoder.encoded
    (folder / "long.mp4").rename(folder / "moved.mp4")
    client.post("/api/jobs/index", json={})
    eventually(lambda: client.search(query="red", top=1) == [("moved.mp4", 50, 90)])
    assert colour_encoder.encoded == encoded


def test_the_page_marks_partial_results_and_replaces_them(serve, visit, folder, paused):
    page = visit(client := serve(folder))
    with paused(client, DRAFT_FRAMES):
        search(page, "red")
        expect(cards(page).first).to_contain_text("partial")
    expect(cards(page).first).to_contain_text("0:50.0")
    expect(cards(page).first).not_to_contain_text("partial")
