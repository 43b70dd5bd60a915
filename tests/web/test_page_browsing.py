"""Going through lists, browsing with no query, and the causes of no match, in real Chromium."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.cameras import camera, in_pieces, walking
from support.page import cards, find, press, rests_at, search, title
from support.videos import COLOURS, flat, shots, subtitles, tagged, write_video
from vidspan.core.tracks import Kind

IOS = """
Object.defineProperty(HTMLMediaElement.prototype, "readyState", {
  get() { return this.hasBeenTold ? 4 : 1; },
});
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  this.hasBeenTold = true;
  return play.call(this);
};
"""


@pytest.fixture
def many(serve, tmp_path):
    """Thirty red shots."""
    frames = shots(*[("grey", 3), ("red", 2)] * 30, rate=2)
    return serve(write_video(tmp_path / "a.mp4", frames, rate=2))


def test_down_goes_on_past_the_page_and_a_reload_shows_the_open_card(visit, many):
    find(page := visit(many), "red", "a.mp4")
    for number in range(1, 25):
        press(page, "ArrowDown")
        expect(cards(page).nth(number)).to_have_attribute("aria-current", "true")
    page.reload()
    expect(cards(page).nth(24)).to_have_attribute("aria-current", "true")
    expect(cards(page).nth(24)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("size", [(820, 500), (360, 640)])
def test_a_narrow_window_keeps_the_whole_picture_in_view(visit, many, size):
    find(page := visit(many, *size), "red", "a.mp4")
    cards(page).nth(7).click()
    expect(page.locator("#video")).to_be_in_viewport(ratio=0.99)
    press(page, "ArrowDown")
    expect(cards(page).nth(8)).to_have_attribute("aria-current", "true")
    assert (
        page.locator("#video").bounding_box()["y"] >= page.locator("nav").bounding_box()["height"]
    )
    expect(page.locator("#video")).to_be_in_viewport(ratio=0.99)


def test_more_rows_by_time_come_below_the_old_ones(visit, serve, tmp_path):
    for number in range(12):  # the later the name, the more of it is red
        frames = shots(("grey", 5 + number), ("red", 3), rate=2)
        write_video(tmp_path / f"{number:02}.mp4", frames, rate=2)
    (page := visit(serve(tmp_path))).click("#more-filters summary")
    page.select_option("#sort", "time")
    search(page, "red")
    expect(title(page)).to_have_text("The best 10 moments")
    names = cards(page).locator(".title")
    first = names.all_text_contents()
    page.click("#found .more")
    rest = sorted({f"{number:02}.mp4" for number in range(12)} - set(first))
    expect(names).to_have_text(first + rest)
    assert first + rest != sorted(first + rest)


def test_a_click_on_the_open_result_plays_it_again(visit, api):
    find(page := visit(api), "red", "red.mp4")
    press(page, "Shift+ArrowRight")
    expect(page.locator("#play")).to_have_text("Play")
    cards(page).first.click()
    expect(page.locator("#play")).to_have_text("Pause")


def test_it_plays_where_no_frame_loads_before_play(visit, api):
    (page := visit(api)).add_init_script(IOS)
    page.reload()
    find(page, "blue", "blue.mp4")
    rests_at(page, "0:03.90")


def test_a_grid_has_large_pictures_that_scrub(visit, api):
    find(page := visit(api), "red", "red.mp4")
    page.click("#layout")
    picture = cards(page).locator(".picture")
    assert picture.bounding_box()["width"] > 200
    places = []
    for x in (10, 190):
        picture.hover(position={"x": x, "y": 20})
        expect(picture.locator(".strip")).to_be_visible()
        places.append(picture.locator(".strip").bounding_box()["x"])
    assert places[0] - places[1] > 1000


def test_volume_and_full_screen(visit, api):
    find(page := visit(api), "red", "red.mp4")
    page.fill("#volume", "0.25"), page.reload()
    expect(page.locator("#volume")).to_have_value("0.25")
    page.click("#full-screen")
    page.wait_for_function(
        "() => document.fullscreenElement?.id === 'screen' && video.volume === 0.25"
    )


def test_a_video_shows_its_shots_in_chapters(visit, serve, tmp_path):
    scenes = [*[("red", 2), ("yellow", 2)] * 2, *[("blue", 2), ("green", 2)] * 2]
    cards(page := visit(serve(write_video(tmp_path / "a.mp4", shots(*scenes))))).click()
    expect(page.locator(".divider")).to_contain_text(["Chapter 1: 0:00.0", "Chapter 2: 0:08.0"])
    expect(cards(page)).to_have_count(9)
    press(page, "ArrowDown", "ArrowDown")
    expect(page.locator("output")).to_have_text(["0:02.00", "0:04.00"])


def test_a_camera_shows_the_tracks_of_all_its_files(visit, serve, detector, tmp_path):
    detector.kinds = {COLOURS["red"]: Kind.PERSON, COLOURS["blue"]: Kind.VEHICLE}
    frames = camera(40, walking("red", 6, 14), walking("blue", 32, 37))
    in_pieces(frames, [tmp_path / f"cam/{n}.mp4" for n in range(4)])
    cards(page := visit(serve(tmp_path / "cam"))).first.click()
    expect(page.locator(".nested .card")).to_contain_text(["in 2 files", "vehicle"])
    page.locator(".nested .card").last.click()
    expect(page.locator("#name")).to_have_text("3.mp4")
    expect(page.locator("#region")).to_be_visible()


def test_with_no_query_the_filters_narrow_the_videos(visit, serve, shoot):
    tagged(shoot / "dated.mp4", {"creation_time": "2024-05-31T14:30:00Z"}, ("red", 3))
    (page := visit(serve(shoot))).select_option("#scope", label="shoot/day 2/ (1)")
    expect(cards(page).locator(".title")).to_have_text(["green.mp4"])
    page.select_option("#scope", ""), page.click("#more-filters summary")
    page.fill("#after", "2024-05-31")
    expect(cards(page).locator(".title")).to_have_text(["dated.mp4"])
    page.fill("#after-time", "15:00")
    expect(page.locator("#found .state h3")).to_have_text("No such video")
    search(page, "red")
    expect(title(page)).to_have_text("No match")
    page.get_by_role("button", name="Search all videos").click()
    expect(cards(page)).to_have_count(2)


def test_no_match_names_an_image_that_is_still_in_the_search(visit, api, tmp_path):
    for colour in ("green", "blue"):
        Image.fromarray(flat(colour)).save(tmp_path / f"{colour}.png")
    (page := visit(api)).set_input_files("#picture-file", sorted(tmp_path.glob("*.png")))
    expect(page.locator("#pictures img")).to_have_count(2)
    expect(cards(page)).to_have_count(2)
    search(page, "yellow")
    page.get_by_role("button", name="Search with the words alone").click()
    expect(page.locator("#picture")).to_be_hidden()


def test_a_spoken_line_is_offered_under_said_and_has_no_curve(visit, serve, shoot):
    subtitles(shoot / "red.srt", (2, 4, "thanks for coming"), (11, 13, "a red wall"))
    search(page := visit(serve(shoot)), "thanks for coming")
    page.get_by_role("button", name="Search speech").click()
    expect(cards(page).locator("q")).to_have_text("thanks for coming")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    find(page, "a red wall", "red.mp4")
    rests_at(page, "0:12.90")
    assert not [url for url in asked if "saliency" in url]


def test_messages_name_the_pages_controls(visit, api):
    (page := visit(api)).click("#more-filters summary")
    search(page, "red, not blue")
    expect(page.locator("#notes")).to_contain_text('the filter "Not showing".')
    page.select_option("#moving", "left"), page.select_option("#match", "said")
    expect(page.locator("#found .state")).to_contain_text(
        "“Moving” apply to what is seen. Set Match"
    )
