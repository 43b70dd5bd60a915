import threading
import time

import psutil
import pytest

from vidspan.exporting import writing
from vidspan.web.state import jobs


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def endless(monkeypatch):
    """Makes a cut last until it is cancelled, and lists the threads that are cutting."""
    cutting = set()

    def cut(cuts, file, settings, report):
        cutting.add(threading.get_ident()), file.write_bytes(b"half a reel")
        try:
            while True:
                report(0), time.sleep(0.01)
        finally:
            cutting.remove(threading.get_ident())

    monkeypatch.setattr(writing, "write_cut", cut)
    return cutting


def body(api, kind):
    return {"format": kind, "moments": [{"video": api.id_of("red"), "start": 1, "end": 2}]}


def test_a_reel_ends_when_it_is_cancelled_and_blocks_no_other(api, endless, home):
    jobs = [api.post("/api/jobs/export", json=body(api, "mp4")) for _ in range(2)]
    until(lambda: len(endless) == 2)
    assert api.export(body(api, "edl")).text.startswith("TITLE")
    api.post(f"/api/jobs/{jobs[0].json()['id']}/cancel")
    assert api.finish(jobs[0])["status"] == "cancelled"
    until(lambda: len(list(home.glob("scratch/*/*/.*.tmp"))) == len(endless) == 1)
    api.stop_server()
    assert (endless, list(home.glob("scratch/*/"))) == (set(), [])


@pytest.mark.parametrize("ending", ["cancel", "stop"])
def test_training_ends_at_once_and_leaves_nothing(api, home, monkeypatch, ending):
    def trainers():
        return [p for p in psutil.Process().children() if "support.trainer" in p.cmdline()]

    assert "nothing to train on" in api.post("/api/jobs/train").json()["detail"]
    monkeypatch.setenv("VIDSPAN_EPOCHS", "100000")
    label = {"video": api.id_of("red"), "query": "red", "verdict": "accept", "span": [10, 16]}
    api.post("/api/labels/items", json=label)
    started = api.post("/api/jobs/train")
    until(trainers)
    assert api.post("/api/jobs/train").status_code == 409
    if ending == "cancel":
        api.post(f"/api/jobs/{started.json()['id']}/cancel")
        assert api.finish(started)["status"] == "cancelled"
    else:
        api.stop_server()
    assert (trainers(), list((home / "models").iterdir())) == ([], [])


def test_only_an_upload_can_be_deleted(api, shoot):
    for file in api.get("/api/files").json()["files"]:
        assert "not uploaded" in api.delete(f"/api/files/{file['id']}").json()["detail"]
    assert len(list(shoot.rglob("*.mp4"))) == 3


def test_selects_of_version_1_open_and_a_damaged_file_is_named(serve, shoot, home):
    (home / "selects").mkdir()
    (home / "selects" / f"{'a' * 20}.json").write_text(
        '{"version": 1, "name": "Boats", "revision": 3, "moments": [{"sha256": "0123456789abcdef'
        '01234567", "video": "/footage/a.mp4", "start": 1.0, "end": 2.5, "query": "a boat", '
        '"score": null, "said": null, "written": null, "id": "bbbbbbbbbbbbbbbbbbbb"}]}'
    )
    (damaged := home / "selects" / f"{'c' * 20}.json").write_text("{")
    with pytest.warns(match="damaged"):
        listed = (api := serve(shoot)).get("/api/selects").json()
    assert ([c["name"] for c in listed["collections"]], str(damaged) in listed["notes"][0]) == (
        ["Boats"],
        True,
    )
    (moment,) = api.get(f"/api/selects/{'a' * 20}").json()["moments"]
    assert (moment["query"], moment["end"], moment["video"]["available"]) == ("a boat", 2.5, False)
    api.post("/api/selects", json={"name": "Cars"})  # the first change migrates them
    assert {file.name for file in (home / "selects").iterdir()} == {damaged.name, "selects.sqlite"}
    assert api.get(f"/api/selects/{'a' * 20}").json()["moments"] == [moment]
    assert api.delete(f"/api/selects/{'a' * 20}?revision=3").status_code == 204
    assert api.get(f"/api/selects/{'a' * 20}").status_code == 404


def test_indexing_jobs_do_not_push_out_an_export(api, monkeypatch):
    monkeypatch.setattr(jobs, "_MAX_ENDED", 2)
    moments = [{"video": api.id_of("red"), "start": 0, "end": 1}]
    export = api.finish(api.post("/api/jobs/export", json={"format": "csv", "moments": moments}))
    for _ in range(5):
        api.finish(api.post("/api/jobs/index", json={}))
    assert api.get(f"/api/jobs/{export['id']}/file").status_code == 200
    assert len(api.get("/api/status").json()["jobs"]) == 4
