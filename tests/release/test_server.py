"""Clients of `vidspan serve`."""

import io

import pytest
from PIL import Image

from release.answers import (
    DEMAFORMER_ANSWER,
    GREEN,
    MSDETR_ANSWER,
    RED,
    answer,
    colour,
    colours,
    has,
    place,
    places,
)
from release.processes import serving
from release.samples import Copy, records
from support.videos import shots, write_video
from vidspan import Library

pytestmark = pytest.mark.real_encoder

TOKEN = "a-token-for-tests"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    return Copy(tmp_path_factory.mktemp("served") / "copy")


@pytest.fixture(scope="module")
def server(served):
    """On the old store. Tests leave its videos and its labels as they are."""
    with serving(served.videos, "--model", "similarity", VIDSPAN_HOME=served.store) as server:
        yield server


@pytest.fixture
def ids(server):
    return server.ids()


@pytest.fixture
def image_id(server, green_image):
    return server.json("POST /api/pictures", content=green_image.read_bytes(), status=201)["id"]


def test_the_page_and_the_description_are_served(server):
    assert server.address.startswith("http://127.0.0.1:")
    assert ":8642/" not in server.address
    assert server.ask("GET /").headers["content-type"].startswith("text/html")
    assert "get" in server.json("GET /openapi.json")["paths"]["/api/search"]


def test_the_library_is_described(server, served):
    library = server.json("GET /api/library")
    has(library, videos=5, duration=72, has_speech=True, upload_limit=10**10)
    assert library["models"][0] == "similarity"
    assert {"demaformer", "msdetr", "mine-1"} <= set(library["models"])
    assert "mine-2" not in library["models"]  # it did worse than the default, and answers by name
    folders = {folder["path"]: folder["videos"] for folder in library["folders"]}
    has(folders, **{str(served.videos): 4, str(served.green.parent): 1})


def test_videos_are_listed(server, served):
    page = server.json("GET /api/videos", offset=1, limit=2)
    assert (page["total"], [v["name"] for v in page["videos"]]) == (5, ["green.mp4", "red.mp4"])
    (blue,) = server.json("GET /api/videos", name="BLU")["videos"]
    has(blue, id="d6193df2a2ddb885dda4", folder=str(served.videos), duration=16, has_speech=True)
    details = server.json("GET /api/videos/{video}", blue["id"])
    has(details, **blue, width=96, height=64, frame_rate=10, playable=True)


def test_search_pages(server):
    def found(**given):
        return server.json("GET /api/search", query=RED, min_score=0, **given)["moments"]

    first = server.json("GET /api/search", query=RED, min_score=0, top=3)
    assert (place(first["moments"][0]), first["more"]) == (("red.mp4", 10, 16), True)
    has(first["moments"][0], matched=["seen"], said=None)
    assert found(top=2, offset=1) == first["moments"][1:]
    has(server.json("GET /api/search", query=RED, min_score=1), moments=[], more=False)
    assert min(m["end"] - m["start"] for m in found(min_length=6.5)) >= 6.5
    assert [first["moments"][0] in found(max_length=most) for most in (5.5, 6.5)] == [False, True]


def test_search_narrows_and_chooses(server, served, ids):
    def found(query, **given):
        return server.json("GET /api/search", query=query, min_score=0, **given)["moments"]

    folders = {f["path"]: f["id"] for f in server.json("GET /api/library")["folders"]}
    within = found(RED, folder=folders[str(served.green.parent)])
    assert {moment["video"]["id"] for moment in within} == {ids["green.mp4"]}
    assert answer(found(RED, video=ids["red.mp4"], model="mine-1")[0]) == DEMAFORMER_ANSWER
    assert answer(found(RED, video=ids["red.mp4"], model="mine-2")[0]) == MSDETR_ANSWER
    for match in ("said", "both"):
        best = found("trains running late", match=match)[0]
        assert (best["said"], "words" in best["matched"]) == (
            "The trains are running late today.",
            1,
        )


def test_search_by_an_image(server, ids, image_id):
    by_image = server.json("GET /api/search", picture=image_id)["moments"]
    by_frame = server.json("GET /api/search", frame_of=ids["red.mp4"], frame_at=12)["moments"]
    assert places([by_image[0], by_frame[0]]) == [("green.mp4", 11, 18), ("red.mp4", 10, 16)]


def test_errors_have_a_status_and_a_detail(server):
    for status, refusal in [
        (400, server.ask("GET /api/search")),
        (400, server.ask("POST /api/pictures", content=b"no image")),
        (404, server.ask("GET /api/videos/{video}", "0" * 20)),
        (404, server.ask("GET /api/search", query=RED, model="absent")),
        (422, server.ask("GET /api/search", query=RED, top=0)),
    ]:
        assert (refusal.status_code, type(refusal.json()["detail"])) == (status, str)


def test_saliency(server, ids, image_id):
    def curve(**question):
        return server.json("GET /api/videos/{video}/saliency", ids["green.mp4"], **question)

    frame = {"frame_of": ids["green.mp4"], "frame_at": 14}
    for saliency in (curve(query=GREEN), curve(picture=image_id), curve(**frame)):
        edges, values = saliency["edges"], saliency["values"]
        assert (edges[0], edges[-1], len(edges)) == (0, 18, len(values) + 1)
        assert 0 <= values[0] < values[-1] <= 1
    assert curve(query=GREEN, model="mine-1") != curve(query=GREEN)


def test_media(server, served, ids):
    red, content = ids["red.mp4"], served.red.read_bytes()
    whole = server.ask("GET /api/videos/{video}/file", red)
    assert (whole.content, whole.headers["content-type"]) == (content, "video/mp4")
    part = server.ask("GET /api/videos/{video}/file", red, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, content[10:20])
    preview = server.ask("GET /api/videos/{video}/preview", red, start=8, end=13)
    assert colours(preview.content) == "--rrr"
    strip = server.ask("GET /api/videos/{video}/frames", red, start=4, end=16, count=2, height=32)
    with Image.open(io.BytesIO(strip.content)) as image:
        assert (image.format, image.size) == ("JPEG", (96, 32))
        assert [colour(image.getpixel((x, 16))) for x in (24, 72)] == ["-", "r"]


def test_the_old_labels_are_listed(server, ids):
    labels = server.json("GET /api/labels/items")["labels"]
    assert {
        (x["video"]["title"], x["query"], x["verdict"], x["start"], x["end"]) for x in labels
    } == {
        ("red.mp4", RED, "accept", 10, 16),
        ("red.mp4", RED, "reject", 0, 5),
        ("blue.mp4", "a blue screen", "accept", 0, 4),
        ("green.mp4", GREEN, "accept", 11, 18),
        ("green.mp4", "ein grünes Bild", "accept", 11, 18),
        ("blue.mp4", RED, "reject", 0, 4),
    }
    assert all(label["video"]["id"] == ids[label["video"]["title"]] for label in labels)


def assert_guarded(server):
    assert server.address.startswith("http://localhost:")
    assert server.address.endswith(f"/?token={TOKEN}")
    server.json("GET /api/library", headers={"Host": "videos.test"})
    server.json("GET /api/library", headers={"Host": "other.test"}, status=403)
    del server.client.headers["Authorization"]
    server.json("GET /api/library", status=401)
    assert server.ask("GET /", token=TOKEN).is_redirect
    server.json("GET /api/library")  # with the cookie that came with the redirect


def test_verdicts_join_the_old_labels_behind_a_token(old, tmp_path):
    labels = old.labels.rename(tmp_path / "elsewhere.jsonl")
    before, moved = records(labels), old.red.rename(old.videos / "moved.mp4")
    flags = ["--host", "localhost", "--token", TOKEN, "--allow-host", "videos.test"]
    Library().index(moved)  # with no path, the server offers all that is indexed
    with serving("--labels", labels, *flags, bearer=TOKEN) as server:
        assert_guarded(server)
        about = {"video": server.ids()["moved.mp4"], "query": RED}
        body = about | {"verdict": "reject", "span": [20, 22]}
        server.json("POST /api/labels/items", body=body, status=201)
    before[0] |= {"vid": str(moved), "rejected_windows": [[0, 5], [20, 22]]}
    for now, then in zip(records(labels), before, strict=True):
        has(now, **{key: value for key, value in then.items() if key != "vidspan_labels"})


def test_videos_are_added_with_a_token_from_the_environment(files, tmp_path):
    (folder := tmp_path / "shoot").mkdir()
    clip = write_video(tmp_path / "clip.mp4", shots(("yellow", 2))).read_bytes()
    flags = ["--encoder", files.encoder, "--upload-limit", 0.01]
    with serving(folder, *flags, bearer=TOKEN, VIDSPAN_TOKEN=TOKEN) as server:
        server.json("GET /api/library", headers={"Authorization": ""}, status=401)
        server.json("POST /api/videos", name="large.mp4", content=bytes(10_001), status=413)
        added = server.json("POST /api/videos", name="clip.mp4", content=clip, status=202)
        server.when_idle()
        assert (added["name"], list(server.ids())) == ("clip.mp4", ["clip.mp4"])
        files.red.rename(folder / "red.mp4")
        server.json("POST /api/jobs/index", body={}, status=202)
        server.when_idle()
        assert set(server.ids()) == {"clip.mp4", "red.mp4"}
