import pytest

from support.videos import shots, write_video
from support.waiting import eventually
from vidspan.library.files import watching


@pytest.mark.usefixtures("brief_quiet")
@pytest.mark.parametrize("is_given", [True, False], ids=["a path", "the whole library"])
def test_a_server_follows_its_folders_unasked(serve, library, shoot, is_given):
    library.index(shoot)
    client = serve(*[shoot] * is_given, watch=True)

    def names():
        return {
            video["name"].rpartition("/")[2] for video in client.get("/api/videos").json()["videos"]
        }

    write_video(shoot / "day 2" / "new.mp4", shots(("grey", 3), ("red", 3)))
    (shoot / "blue.mp4").unlink()
    eventually(lambda: names() == {"red.mp4", "green.mp4", "new.mp4"})
    assert client.wait() == []


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_watching_server_indexes_new_files_in_its_first_job(serve, shoot):
    (shoot / "broken.mp4").write_bytes(b"no video")
    client = serve(shoot, watch=True)
    assert client.get("/api/library").json()["videos"] == 3
    assert ["broken.mp4" in problem for problem in client.wait()] == [True]


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_bad_file_stays_listed_while_it_is_put_off(serve, shoot, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.5)
    (shoot / "broken.mp4").write_bytes(b"no video")
    client = serve(shoot, watch=True)
    (shoot / "blue.mp4").unlink()

    def has_another_pass_ended():
        with (shoot / "broken.mp4").open("ab") as file:
            file.write(b".")
        return [job["status"] for job in client.get("/api/status").json()["jobs"]][1:2] == ["done"]

    eventually(has_another_pass_ended)
    (broken,) = client.get("/api/files", params={"name": "broken"}).json()["files"]
    assert broken["status"] != "ready"
    assert "not a video" in broken["problem"]
