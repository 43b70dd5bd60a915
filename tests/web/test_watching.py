import pytest

from support.videos import shots, write_video
from support.waiting import eventually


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
    assert client.wait()["problems"] == []
