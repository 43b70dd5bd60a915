"""Uploads, changing files and jobs, in real Chromium."""

import shutil
import threading
import time

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.page import cards, export, find, press, search, show, title
from support.videos import flat, restless, shots, slide, write_video

pytestmark = pytest.mark.filterwarnings("ignore::vidspan.VidspanWarning")


def test_each_added_file_is_accounted_for(visit, serve, shoot, film, write, tmp_path, home):
    write("words", "shoot/old.mp4")
    Image.fromarray(flat("red")).save(picture := tmp_path / "still.png")
    whole = write_video(tmp_path / "whole.mkv", restless(30)).read_bytes()
    files = [write("words", "bad.mp4"), picture, shutil.copy(shoot / "red.mp4", tmp_path / "a.mp4")]
    files += [write(whole[: len(whole) // 2], "half.mkv"), film]
    (page := visit(api := serve(shoot))).set_input_files("#video-file", files)
    added = page.locator("#jobs > li").filter(has_text="Added 2 of 5 files")
    causes = (
        "bad.mp4: not a video",
        "this is a picture",
        "already, as red.mp4",
        "of a stated 30.0 s",
    )
    expect(added.locator("li")).to_contain_text(list(causes))
    expect(title(page)).to_have_text("5 videos")
    expect(page.locator("#jobs")).to_contain_text("old.mp4: not a video")
    assert ["old.mp4" in problem for problem in api.wait()] == [True]

    show(page, "library")
    rows = page.locator("#library li")
    expect(rows.filter(has_text="old.mp4")).to_contain_text("skipped")
    expect(rows.filter(has_text="half.mkv")).to_contain_text("it ends at")
    expect(rows.get_by_text("Remove")).to_have_count(2)
    rows.filter(has_text="film.mp4").get_by_text("Remove").click(), page.click("#ask .primary")
    expect(title(page)).to_have_text("5 files")
    assert [file.name for file in (home / "uploads").iterdir()] == ["half.mkv"]


def test_with_no_path_the_indexed_folders_are_looked_at(visit, serve, shoot, film, run):
    run("index", shoot, film)
    show(page := visit(serve()), "library")
    write_video(shoot / "new.mp4", shots(("yellow", 5)))
    write_video(film.with_name("private.mp4"), shots(("yellow", 6)))  # beside a file that was named
    page.click("#rescan")
    expect(page.locator("#toast")).to_contain_text("1 new, 4 indexed before")
    expect(title(page)).to_have_text("5 files")


def test_text_is_read_from_the_library_and_then_found(visit, serve, tmp_path):
    video = write_video(tmp_path / "a.mp4", [(n, slide("Budget")) for n in range(3)], rate=1)
    (page := visit(serve(video))).select_option("#match", "written")
    search(page, "budget")
    page.get_by_text("Open the library").click()
    page.get_by_role("button", name="Read text").click()
    expect(cards(page)).to_contain_text(["frames, text on screen"], timeout=60_000)
    show(page, "")
    expect(cards(page).locator("q")).to_have_text("Budget")


def test_videos_that_are_deleted_renamed_or_replaced(visit, api, shoot):
    page = visit(api)
    for number, colour in enumerate(("red", "green", "blue"), 1):
        find(page, colour, f"{colour}.mp4"), press(page, "s")
        expect(page.locator("#select-count")).to_have_text(str(number))
    search(page, "")
    expect(title(page)).to_have_text("3 videos")
    # Beforehand, as a late thumbnail may start indexing as soon as a file has gone.
    replacement = write_video(shoot.parent / "new.mp4", shots(("yellow", 9)))
    replacement.replace(shoot / "day 2" / "green.mp4")
    (shoot / "red.mp4").unlink()
    (shoot / "blue.mp4").rename(shoot / "sky.mp4")
    cards(page).filter(has_text="red.mp4").click()
    expect(page.locator("#screen-note")).to_have_text("red.mp4 was deleted, moved or changed.")
    expect(cards(page)).to_contain_text(["green.mp40:09", "sky.mp4"])
    cards(page).last.click()
    expect(page.locator("#screen-note")).to_be_hidden()
    show(page, "selects")
    expect(cards(page)).to_contain_text(["is gone", "is gone", "sky.mp4"])
    assert export(page, "#export-selects", "clips").name == "01-blue-sky-0m00s.mp4"
    expect(page.locator("#jobs")).to_contain_text(
        "2 of 3 moments are left out. Deleted, moved or changed: 'red.mp4', 'green.mp4'"
    )


@pytest.fixture
def slow(visit, serve, tmp_path, colour_encoder):
    """A page whose upload takes minutes to index, its server, and what makes encoding quick."""
    is_quick = threading.Event()
    colour_encoder.on_image = lambda count: is_quick.is_set() or time.sleep(0.5)
    video = write_video(tmp_path / "long.mp4", restless(300, 2, 1.1), rate=2)
    (page := visit(api := serve())).set_input_files("#video-file", video)
    expect(page.locator("#jobs")).to_contain_text("Encoding long.mp4")
    yield page, api, is_quick.set
    is_quick.set()


def test_indexing_is_cancelled_and_taken_up_again(slow):
    page, _, hurry = slow
    page.locator("#jobs").get_by_text("Cancel").click()
    expect(page.locator("#jobs li")).to_have_count(0)
    hurry(), show(page, "library")
    expect(cards(page)).to_contain_text(["not indexed"])
    page.get_by_role("button", name="Index", exact=True).click()
    expect(cards(page)).to_contain_text(["ready"])


def test_progress_does_not_freeze_when_the_server_stops(slow, serve):
    page, api, hurry = slow
    api.stop_server()
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#jobs progress")).to_have_count(0)
    hurry(), serve(port=api.base_url.port)
    expect(page.locator("#jobs")).to_contain_text("cut off when the server stopped")
    expect(title(page)).to_have_text("1 video")


def test_removing_an_upload_ends_its_encoding(slow, colour_encoder):
    page, api, _ = slow
    show(page, "library")
    page.get_by_text("Remove…").click(), page.click("#ask .primary")
    expect(title(page)).to_have_text("0 files")
    assert [job["status"] for job in api.get("/api/status").json()["jobs"]] == ["cancelled"]


def test_a_queue_does_not_push_the_running_job_out_of_sight(slow, tmp_path):
    page, _, _ = slow
    files = [write_video(tmp_path / f"{n}.mp4", shots(("red", 2 + n))) for n in range(5)]
    page.set_input_files("#video-file", files)
    expect(page.locator("#jobs > li")).to_contain_text(["Encoding long.mp4", "5 more jobs"])
    expect(page.locator("#jobs > li").first).to_be_in_viewport(ratio=0.99)


def test_a_reload_during_an_upload_is_warned_of_and_names_what_was_not_sent(visit, serve, shoot):
    asked = []
    (page := visit(serve())).route("**/api/videos?name=*", lambda route: None)  # never answered
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    with page.expect_file_chooser() as chooser:
        page.click("#choose-video")
    chooser.value.set_files([shoot / "red.mp4", shoot / "blue.mp4"])
    expect(page.locator("#jobs")).to_contain_text("Adding 2 files")
    page.reload()
    expect(page.locator("#jobs")).to_contain_text("Add them again: red.mp4, blue.mp4")
    assert asked == ["beforeunload"]


def test_an_upload_keeps_its_name_and_is_not_stored_beside_an_unindexed_file(visit, api, shoot):
    holiday = write_video(shoot.parent / "My Holiday (2024).mp4", shots(("yellow", 3)))
    odd = write_video(shoot.parent / "what?.mp4", shots(("yellow", 4)))
    waiting = write_video(shoot / "new.mp4", shots(("yellow", 5)))
    (page := visit(api)).set_input_files("#video-file", [holiday, odd, waiting])
    remarks = ["what?.mp4 was added as what-.mp4", "has it already, as new.mp4"]
    expect(page.locator("#jobs .notes li")).to_contain_text(remarks)
    show(page, "library"), page.fill("#file-text", "holiday (2024)")
    expect(cards(page).locator(".title")).to_have_text([holiday.name])
