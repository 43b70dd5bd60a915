import io
import json
import shutil
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from support.clips import watch
from support.videos import colour_of, flat, numbered, shots, slide, subtitles, write_video
from vidspan import VidspanError
from vidspan.core.errors import warn
from vidspan.datasets.annotations.reader import read_annotations

RED = ("red.mp4", 10, 16)
skips_a_file = pytest.mark.filterwarnings("ignore:Skipped")


@pytest.mark.filterwarnings("ignore:About")
def test_queries_reach_the_encoder_together_and_keep_their_own_warnings(api, colour_encoder):
    queries = [f"{colour} {number}" for colour in ("red", "blue") for number in range(4)]
    encode, together = colour_encoder.encode_queries, threading.Barrier(2, timeout=20)

    def encode_together(sentences):
        together.wait()
        warn(f"About {sentences[0]}")
        return encode(sentences)

    colour_encoder.encode_queries = encode_together
    with ThreadPoolExecutor(len(queries)) as clients:
        answers = clients.map(lambda q: api.get("/api/search", params={"query": q}).json(), queries)
    for query, answer in zip(queries, answers, strict=True):
        assert answer["notes"] == [f"About {query}"]
        assert answer["moments"][0]["video"]["name"] == f"{query.split()[0]}.mp4"


def test_searching_by_scope_and_page(api):
    assert api.search(query="red") == [RED]
    shoot, day = api.get("/api/library").json()["folders"]
    assert (shoot["videos"], day["videos"]) == (3, 1)
    assert (
        api.search(query="red", folder=day["id"])
        == api.search(query="red", video=api.id_of("blue"))
        == []
    )
    assert api.search(query="red", video=api.id_of("red")) == [RED]
    page = api.get("/api/search", params={"query": "red", "min_score": 0, "top": 1}).json()
    assert (len(page["moments"]), page["more"]) == (1, True)


def test_searching_by_speech_image_and_frame(serve, shoot):
    subtitles(shoot / "blue.srt", (5, 7, "Thanks, Zoë!"))
    api = serve(shoot)
    assert api.search(query="thanks", match="said") == [("blue.mp4", 5, 7)]
    Image.fromarray(flat("red")).save(image := io.BytesIO(), "JPEG")
    sent = api.post("/api/pictures", content=image.getvalue()).json()["id"]
    assert api.search(picture=sent) == api.search(frame_of=api.id_of("red"), frame_at=12) == [RED]
    assert "not an image" in api.post("/api/pictures", content=b"words").json()["detail"]


def test_text_on_screen_is_read_on_request_and_quoted(serve, tmp_path):
    video = write_video(tmp_path / "a.mp4", [(n, slide("Budget")) for n in range(3)], rate=1)
    address = "/api/search?query=budget&match=written"
    assert "text on screen: " in serve(video).get(address).json()["notes"][0]
    found = serve(video, read_text=True).get(address).json()
    assert ([(m["written"], m["end"]) for m in found["moments"]], found["notes"]) == (
        [("Budget", 3)],
        [],
    )


def test_many_queries_all_moments_and_filters(api):
    answers = api.post("/api/searches", json={"queries": ["red", "nothing", "red"]}).json()
    alone = api.get("/api/search?query=red").json()
    assert [answer == alone for answer in answers] == [True, False, True]
    assert api.search(query="red", all=True, sort="time") == [RED]
    filtered = api.get("/api/search?query=red&after=2024-01-01").json()
    assert (filtered["moments"], "no recording time" in filtered["notes"][0]) == ([], True)
    assert "not a date" in api.get("/api/search?query=red&before=May").json()["detail"]


def test_exclusions_sequences_hints_and_copies(serve, shoot):
    (shoot / "spare.mp4").write_bytes((shoot / "red.mp4").read_bytes())
    api = serve(shoot)
    assert api.search(query="red", exclude=["blue"]) == [RED]
    assert api.search(query="red", exclude=["blue", "red"]) == []
    assert api.search(query="red", then="grey", then_within=1) == [("red.mp4", 10, 24)]
    assert api.search(query="red", frame_of=api.id_of("red"), frame_at=12) == [RED]
    found = api.get("/api/search", params={"query": "red, not blue"}).json()
    assert "`exclude`" in found["notes"][0]
    assert found["moments"][0]["copies"] == [str(shoot / "spare.mp4")]


def test_saliency_and_frames(api):
    video = f"/api/videos/{api.id_of('red')}"
    assert api.get(f"{video}/saliency?query=red").json() == {
        "edges": [0, 10, 16, 24],
        "values": [0, 1, 0],
    }
    strip = np.array(
        Image.open(io.BytesIO(api.get(f"{video}/frames?start=0&end=24&count=3").content))
    )
    assert list(map(colour_of, np.hsplit(strip, 3))) == ["grey", "red", "grey"]


def test_only_the_librarys_files_are_served_and_by_range(serve, shoot, film, library, write):
    library.index(film)
    api, video = serve(shoot), shoot / "red.mp4"
    address = f"/api/videos/{api.id_of('red')}/file"
    part = api.get(address, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, video.read_bytes()[100:200])
    assert api.get(f"/api/videos/{serve().id_of('film')}/file").status_code == 404
    for path in ("/page/..%2fapp.py", "/page/%2e%2e/app.py", f"/api/videos/..%2f{film.name}/file"):
        assert api.get(path).status_code == 404
    video.unlink()
    video.symlink_to(write("a secret"))
    assert (api.get(address).status_code, api.search(query="red")) == (404, [])


def test_a_preview_is_in_step_with_its_video(serve, tmp_path, write):
    write_video(tmp_path / "a.mov", numbered(300), codec="prores_ks", pixels="yuv422p10le")
    api = serve(tmp_path)
    video = f"/api/videos/{api.id_of('a')}"
    assert not api.get(video).json()["playable"]
    times, numbers, _ = watch(
        write(api.get(f"{video}/preview?start=20&end=40").content, "out/a.mp4")
    )
    assert (numbers, times[50]) == (list(range(200, 300)), 5)
    assert api.get(f"{video}/preview?start=0&end=601").status_code == 400


@skips_a_file
def test_adding_videos(serve, shoot, film, home, write):
    api = serve(shoot, upload_limit=20_000)

    def add(name, content):
        return api.post("/api/videos", params={"name": name}, content=content)

    again, other = film.read_bytes(), film.read_bytes() + bytes(8)
    names = [
        add(*sent).json()["name"] for sent in (("../../a.mp4", again), ("C:\\x\\a.mp4", other))
    ]
    assert add("b.mp4", again).json() == {"name": "a.mp4", "duplicate": True, "damage": None}
    assert (names, api.wait()) == (["a.mp4", "a-2.mp4"], [])
    assert {("a.mp4", 25, 31), ("a-2.mp4", 25, 31)} & set(api.search(query="blue"))
    assert add("a.mp4", b"words").json()["detail"].startswith("a.mp4: not a video")
    assert add("a.html", film.read_bytes()).status_code == 400
    assert (
        add("a.mp4", bytes(20_001)).status_code
        == add("a.mp4", iter([bytes(15_000)] * 2)).status_code
        == 413
    )
    assert sorted(path.name for path in (home / "uploads").iterdir()) == sorted(names)

    (
        write_video(shoot / "new.mp4", shots(("yellow", 4), ("grey", 9))),
        write("words", "shoot/bad.mp4"),
    )
    api.post("/api/jobs/index", json={})
    (problem,) = api.wait()
    assert ("bad.mp4: not a video" in problem, api.search(query="yellow")) == (
        True,
        [("new.mp4", 0, 4)],
    )


def judge(api, name, verdict, span, query="red"):
    body = {"video": api.id_of(name), "query": query, "span": span, "verdict": verdict}
    return api.post("/api/labels/items", json=body)


def saved(home):
    return {
        (e.video.rpartition("/")[2], e.query): e.windows is not None and e.windows.tolist()
        for e in read_annotations(home / "labels.jsonl")
    }


def test_labels_are_annotations(api, home):
    judge(api, "red", "accept", [11, 12])
    judge(api, "red", "accept", [20, 24.02])
    assert "ends at 24 s" in judge(api, "red", "accept", [20, 99]).json()["detail"]
    judge(api, "blue", "reject", [0, 4])
    withdrawn = judge(api, "green", "reject", [0, 4]).json()
    api.delete(f"/api/labels/items/{withdrawn['id']}")
    assert saved(home) == {("red.mp4", "red"): [[11, 12], [20, 24]], ("blue.mp4", "red"): False}
    judge(api, "blue", "absent", [0, 16])
    assert saved(home)["blue.mp4", "red"] == []
    assert judge(api, "red", "accept", [30, 31]).status_code == 400


def test_no_label_is_lost_between_two_servers(serve, shoot, home):
    servers = [serve(shoot), serve(shoot)]
    with ThreadPoolExecutor(8) as threads:
        list(
            threads.map(
                lambda n: judge(servers[n % 2], "red", "accept", [1, 2], f"query {n}"), range(24)
            )
        )
    assert len(saved(home)) == 24


def test_labels_follow_a_video_that_moves(api, shoot, home):
    judge(api, "red", "accept", [10, 16])
    (shoot / "red.mp4").rename(shoot / "moved.mp4")
    api.post("/api/jobs/index", json={}), api.wait()
    assert list(saved(home)) == [("moved.mp4", "red")]


def test_labels_of_version_1_open_and_keep_what_was_added(serve, shoot, write):
    line = (
        '{"query": "a taxi", "vid": "/footage/bikes.mp4", "duration": 10.0, "relevant_windows": '
        '[[1.2, 3.04]], "rejected_windows": [[5.0, 7.5]], "sha256": "0123456789abcdef0123", '
        '"vidspan_labels": 1, "note": "mine"}'
    )
    api = serve(shoot, labels=(file := write(line)))
    labels = api.get("/api/labels/items").json()["labels"]
    assert [(x["video"]["title"], x["verdict"], x["start"], x["end"]) for x in labels] == [
        ("bikes.mp4", "accept", 1.2, 3.04),
        ("bikes.mp4", "reject", 5, 7.5),
    ]
    judge(api, "red", "accept", [10, 16])
    assert json.loads(file.read_text().splitlines()[0]) == json.loads(line) | {"vidspan_labels": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"vid": "a", "query": "b"}', "did not write this"),
        ('{"vidspan_labels": 3}', "Upgrade"),
        ("video,query", "line 1"),
    ],
)
def test_other_files_are_not_taken_for_labels(serve, write, content, cause):
    with pytest.raises(VidspanError, match=cause):
        serve(labels=write(content))


def test_a_select_is_exported_from_the_copy_that_was_shown(serve, shoot):
    shutil.copy(shoot / "red.mp4", shown := shoot / "day 2" / "red.mp4")
    shutil.copy(shown, shoot / "a backup.mp4")
    api = serve(shoot)
    (folder,) = (f["id"] for f in api.get("/api/library").json()["folders"] if "day" in f["path"])
    found = api.get("/api/search", params={"query": "red", "folder": folder}).json()["moments"][0]

    def chosen(video):
        return [{"video": video["id"], "copy_id": video["copy_id"], "start": 1, "end": 2}]

    collection = api.post("/api/selects", json={"name": "Reds"}).json()["id"]
    added = api.post(f"/api/selects/{collection}/moments", json={"moments": chosen(found["video"])})
    exported = api.export(
        {"format": "json", "moments": chosen(added.json()["moments"][0]["video"])}
    )
    assert exported.json()["moments"][0]["video"] == str(shown)


def test_exports_are_downloads_with_plain_names(api):
    moments = [{"video": api.id_of(name), "start": 1, "end": 2} for name in ("red", "blue")]

    def export(kind, query='red"\r\nSet-Cookie: é/../x'):
        return api.export({"format": kind, "moments": moments, "question": {"query": query}})

    assert (
        export("edl").headers["Content-Disposition"]
        == "attachment; filename*=utf-8''red-Set-Cookie-%C3%A9-x.edl"
    )
    assert zipfile.ZipFile(io.BytesIO(export("clips").content)).namelist() == [
        "01-red-0m01s.mp4",
        "02-blue-0m01s.mp4",
    ]
    assert Image.open(io.BytesIO(export("png").content)).width == 1600
    assert "of one video" in export("srt").json()["error"]


def test_schemathesis_finds_no_server_error(api, tmp_path):
    """With a real video's id in most requests, or nearly all would end at 404."""
    video = api.id_of("red")
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.videos]\nvalues = ["{video}"]\n[parameters]\n'
        + "".join(
            f'"{place}" = {{ dictionary = "videos", probability = 0.8 }}\n'
            for place in ("path.video", "query.video", "body.video", "body.moments[*].video")
        )
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json"]
    command += [
        "--checks",
        "not_a_server_error,response_schema_conformance,status_code_conformance",
    ]
    command += ["--exclude-path-regex", "/jobs/(train|index)"]  # which would load real models
    command += ["--seed", "0", "--max-examples", "10", "--phases", "coverage,fuzzing"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, "Test cases:" in ended.stdout) == (0, True), (
        ended.stdout[-6000:] + ended.stderr
    )


@pytest.mark.parametrize(
    "kind", ["clips", "mp4", "otio", "edl", "xml", "fcpxml", "html", "vtt", "csv", "png"]
)
def test_moments_at_a_videos_very_ends(api, kind):
    def status(start, end, **more):
        moments = [{"video": api.id_of("blue"), "start": start, "end": end}]
        body = {"format": kind, "moments": moments} | more
        return api.finish(api.post("/api/jobs/export", json=body))["status"]

    assert [status(0, 1e-6), status(15.99, 99), status(15, 16, pad=600)] == ["done"] * 3
    assert kind != "clips" or status(15.99, 99, stream_copy=True) == "done"
    assert [status(2, 2), status(16, 17, pad=1)] == ["failed"] * 2
