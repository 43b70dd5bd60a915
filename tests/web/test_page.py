"""Searching and watching, in real Chromium."""

import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.page import (
    cards,
    downloaded,
    export,
    find,
    on_screen,
    press,
    rests_at,
    search,
    show,
    title,
)
from support.videos import colour_of, flat, shots, subtitles, write_video
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

RED = "0:10.0 \N{EN DASH} 0:16.0"


def test_search_play_trim_and_download(visit, api):
    expect(title(page := visit(api))).to_have_text("3 videos")
    find(page, "red", "red.mp4")
    expect(cards(page)).to_contain_text([RED])
    expect(page.locator("#play")).to_have_text("Pause")
    rests_at(page, "0:15.90")
    assert colour_of(np.array(on_screen(page))) == "red"
    curve = "M0.00 101V99.0H416.67V3.0H666.67V99.0H1000.00V101"
    expect(page.locator("#curve path")).to_have_attribute("d", curve)

    press(page, "Shift+ArrowLeft", "o")
    expect(page.locator("#out")).to_have_text("0:15.00")
    handle, timeline = (page.locator(name).bounding_box() for name in ("#in-handle", "#timeline"))
    page.mouse.move(x := handle["x"] + 5, y := handle["y"] + 40)
    page.mouse.down(), page.mouse.move(x + timeline["width"] * 2 / 24, y, steps=4), page.mouse.up()
    expect(page.locator("#in")).to_have_text("0:12.00")
    press(page, "ArrowRight")  # the handle has the focus
    clip = downloaded(page, lambda: press(page, "d"))
    assert clip.name == "01-red-0m12s.mp4"
    assert [colour_of(frame.image(ImageSpec(8, 8))) for frame in FrameReader(clip)] == ["red"] * 29


def test_the_address_holds_the_state(visit, api):
    (page := visit(api)).select_option("#match", "both")
    page.click("#more-filters summary")
    page.fill("#exclude", "blue\nyellow"), page.press("#exclude", "Tab")
    find(page, "red", "red.mp4")
    page.focus("#out-handle"), press(page, "Shift+ArrowLeft")
    expect(page.locator("#out")).to_have_text("0:15.00")
    link = page.url
    find(page, "green", "green.mp4")
    page.go_back()
    reloaded = visit(api, url=link)
    reloaded.reload()
    for tab in (page, reloaded):
        expect(tab.locator("#name")).to_have_text("red.mp4")
        expect(tab.locator("output")).to_have_text(["0:10.00", "0:15.00"])
        expect(tab.locator(".card[aria-current=true]")).to_contain_text(RED)
        values = [tab.input_value(f"#{name}") for name in ("query", "match", "exclude", "sentence")]
        assert values == ["red", "both", "blue\nyellow", "red"]


def test_typing_on_after_enter_runs_no_shortcut(visit, api):
    search(page := visit(api), "red")
    expect(page.locator("#name")).to_have_text("red.mp4")
    page.keyboard.type(" and a fox")
    expect(page.locator("#query")).to_have_value("red and a fox")
    page.fill("#query", "red")
    page.click("#more-filters summary")
    page.fill("#min-length", "2"), page.press("#min-length", "Enter")
    expect(page.locator("#active-filters")).to_contain_text("2 s or longer")
    expect(page.locator(".card[aria-current=true]")).to_be_visible()
    expect(page.locator("#min-length")).to_be_focused()
    assert api.get("/api/labels/items").json()["labels"] == []


def test_no_match_closes_the_last_searchs_moment(visit, api):
    find(page := visit(api), "red", "red.mp4")
    search(page, "yellow")
    expect(title(page)).to_have_text("No match")
    press(page, "Escape", "a", "d", "e", "s")
    expect(page.locator("#editor")).to_be_hidden()
    expect(page.locator("#export")).to_be_hidden()
    page.get_by_text("Show the nearest anyway").click()
    expect(title(page)).to_contain_text("nearest")
    assert (
        api.get("/api/labels/items").json()["labels"]
        == api.get("/api/selects").json()["collections"]
        == []
    )
    assert {job["kind"] for job in api.get("/api/status").json()["jobs"]} == {"index"}


def test_a_folded_filter_is_seen_and_can_be_removed(visit, api):
    (page := visit(api)).click("#more-filters summary")
    page.fill("#after", "2024-01-01")
    page.select_option("#all", "true")
    page.click("#more-filters summary")
    search(page, "red")
    expect(page.locator("#notes")).to_contain_text("state no recording time")
    page.get_by_role("button", name="from 2024-01-01").click()
    expect(cards(page)).to_contain_text([RED])
    expect(page.locator("#active-filters")).to_contain_text("every occurrence")


def test_a_video_that_a_browser_cannot_play_gets_a_preview(visit, serve, tmp_path):
    frames = shots(("grey", 47), ("red", 2), ("grey", 30), rate=5)
    write_video(tmp_path / "a.mov", frames, rate=5, codec="prores_ks", pixels="yuv422p10le")
    find(page := visit(serve(tmp_path)), "red", "a.mov")
    rests_at(page, "0:48.80")
    assert colour_of(np.array(on_screen(page))) == "red"
    assert "preview?start=40&end=60" in page.get_attribute("#video", "src")


def test_the_states_that_have_no_results(visit, api):
    (page := visit(api)).select_option("#match", "said")
    search(page, "hello")
    expect(page.locator("#notes")).to_contain_text("Add it on the Library screen")
    page.route("**/api/search/stream*", lambda route: route.abort())
    search(page, "red")
    expect(page.locator("#found").get_by_role("alert")).to_contain_text("cannot be reached")


@pytest.fixture
def indexing(visit, serve, film, colour_encoder):
    """A page whose first video is being encoded, and the function that lets that end."""
    may_end = threading.Event()
    colour_encoder.on_image = lambda count: may_end.wait(60)
    (page := visit(serve())).set_input_files("#video-file", film)
    expect(page.locator("#found .state")).to_contain_text("appears here when it is ready")
    yield page, may_end.set
    may_end.set()


@pytest.mark.parametrize(("query", "shown"), [("red", "0:10.0"), ("yellow", "the nearest anyway")])
def test_a_search_is_made_again_as_videos_come(indexing, query, shown):
    page, end_indexing = indexing
    search(page, query)
    expect(title(page)).to_have_text("No match")
    page.fill("#query", "half a thou")
    end_indexing()
    expect(page.locator("#found")).to_contain_text(shown)
    expect(page.locator("#jobs li")).to_have_count(0)
    expect(page.locator("#query")).to_be_focused()
    expect(page.locator("#query")).to_have_value("half a thou")


def test_an_answer_that_was_outdated_on_its_way_is_asked_for_again(indexing):
    page, end_indexing = indexing

    def answer_late(route):
        early = route.fetch()
        end_indexing()
        expect(page.locator("#jobs li")).to_have_count(0)
        route.fulfill(response=early)

    page.route("**/api/search/stream*", answer_late, times=1)
    search(page, "red")
    expect(cards(page)).to_contain_text(["0:10.0"])


def test_paging_while_the_library_grows_repeats_and_skips_nothing(visit, serve, tmp_path, run):
    def add(number):
        frames = shots(("grey", 5 + number), ("red", 5), ("blue", 4 + number), rate=2)
        run("index", write_video(tmp_path / f"{number:02}.mp4", frames, rate=2))

    list(map(add, range(1, 13)))
    search(page := visit(api := serve()), "red")
    expect(cards(page)).to_have_count(10)
    cards(page).nth(3).click()
    opened = cards(page).nth(3).locator(".title").text_content()
    add(0)
    page.click("#found .more")
    expect(cards(page).locator(".title")).to_have_text(
        [name for name, *_ in api.search(query="red", top=20)]
    )
    add(13)
    expect(cards(page)).to_have_count(14)
    expect(page.locator("#name")).to_have_text(opened)


def test_two_files_of_one_name_are_told_apart(visit, serve, tmp_path):
    for number, day in enumerate(("day1", "day2")):
        (tmp_path / day).mkdir()
        write_video(tmp_path / day / "C0001.mp4", shots(("grey", 5 + 4 * number), ("red", 5)))
    names = ["day1/C0001.mp4", "day2/C0001.mp4"]
    expect(cards(page := visit(serve(tmp_path))).locator(".title")).to_have_text(names)
    page.select_option("#scope", label=names[1])
    find(page, "red", names[1])


@pytest.mark.parametrize("size", [(900, 420), (360, 640)])
def test_a_small_window_shows_the_video_and_no_match(visit, api, size):
    find(page := visit(api, *size), "red", "red.mp4")
    assert page.locator("#video").bounding_box()["height"] >= 200
    expect(page.locator("#video")).to_be_in_viewport(ratio=0.99)
    search(page, "yellow")
    expect(title(page)).to_have_text("No match")
    expect(page.locator("#found .state h3")).to_be_in_viewport(ratio=0.99)
    for screen in ("selects", "labels", "library"):
        show(page, screen)
        expect(title(page)).not_to_be_empty()
        assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_speech_images_scope_and_export_on_a_narrow_screen(visit, serve, shoot, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "long" * 30 + ".mp4"
    line = 5, 6, "thanks & &lt;script&gt;alert(1)"
    subtitles((shoot / "blue.mp4").rename(shoot / name).with_suffix(".srt"), line)
    (page := visit(serve(shoot), 360)).select_option("#match", "both")
    search(page, "thanks")
    expect(cards(page).locator(".title")).to_have_text([name])
    expect(cards(page).locator("q")).to_have_text("thanks & <script>alert(1)")
    expect(cards(page).locator(".tags")).to_contain_text("words said")
    expect(page.locator("#download")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    Image.fromarray(flat("green")).save(tmp_path / "green.png")
    page.set_input_files("#picture-file", tmp_path / "green.png")
    expect(cards(page).locator(".title")).to_have_text(["green.mp4"])
    assert "00:00:11:00 00:00:18:00" in export(page, "#show-export", "edl").read_text()
    page.select_option("#scope", label="red.mp4")
    expect(title(page)).to_have_text("No match")
