"""The page in real Chromium."""

import io
import shlex
import shutil
import threading
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from support.videos import colour_of, flat, shots, subtitles, write_video
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(serve):
    """It also checks that no script failed, and that nothing was asked of any other address."""
    faults = []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)

        def open_page(*paths, width=1280):
            address = str(serve(*paths).base_url)
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: address in request.url or faults.append(request.url))
            page.goto(address)
            return page

        yield open_page
        browser.close()
    assert not faults


def search(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")


def wait_until_it_stops_at(page, time):
    expect(page.locator("#time")).to_have_text(time)
    expect(page.locator("#play")).to_have_text("Play")


def on_screen(page):
    image = Image.open(io.BytesIO(page.locator("#video").screenshot())).convert("RGB")
    return colour_of(flat(image.getpixel((image.width // 2, image.height // 2))))


def test_search_play_adjust_label_download_train_and_choose_the_model(visit, shoot, home, run):
    page = visit(shoot)
    expect(page.locator("#found-title")).to_have_text("3 videos")
    search(page, "red")
    expect(page.locator(".card")).to_contain_text(["0:10.0 – 0:16.0"])  # noqa: RUF001
    expect(page.locator("#play")).to_have_text("Pause")
    assert 10 <= page.evaluate("document.querySelector('video').currentTime") < 16
    wait_until_it_stops_at(page, "0:15.98")
    assert on_screen(page) == "red"
    expect(page.locator("#curve path")).to_have_attribute(
        "d", "M0.00 101V99.0H416.67V3.0H666.67V99.0H1000.00V101"
    )

    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("o")
    handle, timeline = (page.locator(name).bounding_box() for name in ("#in-handle", "#timeline"))
    page.mouse.move(x := handle["x"] + 5, y := handle["y"] + 40)
    page.mouse.down(), page.mouse.move(x + timeline["width"] * 2 / 24, y, steps=4), page.mouse.up()
    page.keyboard.press("ArrowRight")  # the handle has the focus
    expect(page.locator("output")).to_have_text(["0:12.10", "0:15.00"])
    page.keyboard.press("a")
    expect(page.locator(".card")).to_contain_text(["accepted"])
    assert read_annotations(home / "labels.jsonl")[0].windows.tolist() == [[12.1, 15]]

    with page.expect_download() as download:
        page.keyboard.press("d")
    assert download.value.suggested_filename == "01-red-0m12s.mp4"
    frames = FrameReader(Path(download.value.path()))
    assert [colour_of(frame.image(ImageSpec(8, 8))) for frame in frames] == ["red"] * 29

    for query, key, verdict in (("green", "a", "Accepted"), ("blue", "x", "Rejected")):
        search(page, query)
        expect(page.locator("#name")).to_have_text(f"{query}.mp4")
        expect(page.locator(".card[aria-current=true]")).to_be_focused()
        page.keyboard.press(key)
        expect(page.locator("button[aria-pressed=true]")).to_contain_text(verdict)
    page.click("#show-labels")
    expect(page.locator("#labels-summary")).to_contain_text(
        "2 accepted and 1 rejected, in 3 videos"
    )
    command = shlex.split(page.inner_text("#labels-command"))
    assert run(*command[1:], "train.epochs=2", "train.pictures=0").status == 0

    page.reload()
    page.select_option("#model", "mine-1")
    with page.expect_response("**/api/search?*model=mine-1*") as answer:
        search(page, "red")
    assert answer.value.ok
    page.select_option("#model", "similarity")
    expect(page.locator(".card")).to_contain_text(["0:12.1 – 0:15.0"])  # noqa: RUF001
    page.get_by_text("Show weaker matches").click()
    expect(page.locator("#found-title")).to_contain_text("nearest")


def test_a_video_that_a_browser_cannot_play_gets_a_preview(visit, tmp_path):
    frames = shots(("grey", 47), ("red", 2), ("grey", 30), rate=5)
    write_video(tmp_path / "a.mov", frames, rate=5, codec="prores_ks", pixels="yuv422p10le")
    search(page := visit(tmp_path), "red")
    wait_until_it_stops_at(page, "0:48.98")
    assert on_screen(page) == "red"
    assert "preview?start=40&end=60" in page.get_attribute("#video", "src")
    page.keyboard.press("ArrowLeft"), page.keyboard.press("i")
    expect(page.locator("#in")).to_have_text("0:48.60")


def test_the_empty_no_match_and_error_states_and_adding_a_video(visit, film, write):
    state = (page := visit()).locator("#state")
    expect(state).to_contain_text("No videos yet")
    page.set_input_files("#video-file", write("words", "bad.mp4"))
    expect(page.locator("#toast")).to_contain_text("bad.mp4: not a video")
    page.set_input_files("#video-file", film)
    expect(page.locator(".card")).to_contain_text(["film.mp4"])
    search(page, "yellow")
    state.get_by_text("Show the nearest anyway").click()
    expect(page.locator("#found-title")).to_contain_text("nearest")
    page.select_option("#match", "said")
    expect(state).to_contain_text("vidspan index --transcribe")
    page.route("**/api/search*", lambda route: route.abort())
    search(page, "red")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


@pytest.fixture
def indexing(visit, film, colour_encoder):
    """A page whose first video is being encoded, and the function that lets that end."""
    may_end = threading.Event()
    colour_encoder.on_image = lambda count: may_end.wait(60)
    (page := visit()).set_input_files("#video-file", film)
    expect(page.locator("#state")).to_contain_text("appears here when it is ready")
    yield page, may_end.set
    may_end.set()


@pytest.mark.parametrize(
    ("query", "shown"),
    [("red", "0:10.0 – "), ("yellow", "Show the nearest anyway")],  # noqa: RUF001
)
def test_a_search_that_found_nothing_is_made_again_as_videos_come(indexing, query, shown):
    page, end_indexing = indexing
    search(page, query)
    expect(page.locator("#found-title")).to_have_text("No match")
    page.fill("#query", "half a thou")
    end_indexing()
    expect(page.locator("#found")).to_contain_text(shown)
    expect(page.locator("#indexing")).to_be_hidden()
    expect(page.locator("#query")).to_be_focused()


def test_an_answer_that_was_outdated_on_its_way_is_asked_for_again(indexing):
    page, end_indexing = indexing

    def answer_late(route):
        early = route.fetch()
        end_indexing()
        expect(page.locator("#indexing")).to_be_hidden()
        route.fulfill(response=early)

    page.route("**/api/search*", answer_late, times=1)
    search(page, "red")
    expect(page.locator(".card")).to_contain_text(["0:10.0 – "])  # noqa: RUF001


def test_videos_indexed_in_a_terminal_appear_on_coming_back(visit, shoot, run):
    expect((page := visit()).locator("#state")).to_contain_text("No videos yet")
    assert run("index", shoot).status == 0
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(page.locator("#found-title")).to_have_text("3 videos")


def test_speech_images_scope_and_export_on_a_narrow_screen(visit, shoot, tmp_path):
    name, line = (
        "<img src=x onerror=alert(1)>" + "long" * 30 + ".mp4",
        "thanks & &lt;script&gt;alert(1)",
    )
    subtitles((shoot / "blue.mp4").rename(shoot / name).with_suffix(".srt"), (5, 6, line))
    page = visit(shoot, width=360)
    page.select_option("#match", "both")
    search(page, "thanks")
    expect(page.locator(".card .title")).to_have_text([name])
    expect(page.locator(".card q")).to_have_text("thanks & <script>alert(1)")
    expect(page.locator(".tags")).to_contain_text("words said")
    expect(page.locator("#download")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    Image.fromarray(flat("green")).save(tmp_path / "green.png")
    page.set_input_files("#picture-file", tmp_path / "green.png")
    expect(page.locator(".card .title")).to_have_text(["green.mp4"])
    page.click("#show-export")
    page.select_option("#export-format", "edl")
    with page.expect_download() as download:
        page.click("#export .primary")
    assert "00:00:11:00 00:00:18:00" in Path(download.value.path()).read_text()
    page.select_option("#scope", label="red.mp4")
    expect(page.locator("#found-title")).to_have_text("No match")
