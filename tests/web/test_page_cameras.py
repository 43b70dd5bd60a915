"""Tracks, zones and recordings, in real Chromium."""

import pytest
from playwright.sync_api import expect

from support.cameras import camera, in_pieces, walking
from support.page import cards, downloaded, find, press, rests_at, seek
from support.videos import COLOURS
from vidspan.core.tracks import Kind
from vidspan.media.container import probe_duration


@pytest.fixture
def page(serve, visit, by_tracks, detector, tmp_path):
    """Red goes right from 2 to 8 s, across the first join, and left from 14 to 18 s."""
    detector.kinds = {COLOURS["red"]: Kind.PERSON}
    frames = camera(20, walking("red", 2, 8), walking("red", 15.4, 19, "left"))
    in_pieces(frames, [tmp_path / f"cam/{n}.mp4" for n in range(4)], seconds=5)
    page = visit(serve(tmp_path / "cam"))
    page.click("#more-filters summary")
    page.select_option("#moving", "right")
    find(page, "red", "0.mp4")
    return page


def test_a_moment_plays_through_its_files_and_downloads_as_one_clip(page):
    expect(cards(page)).to_contain_text(["in 2 files"])
    expect(page.locator("#name")).to_have_text("1.mp4")
    expect(page.locator("#play")).to_have_text("Play")
    assert probe_duration(downloaded(page, lambda: press(page, "d"))) == pytest.approx(6, abs=1)
    press(page, "s")
    expect(page.locator("#select-count")).to_have_text("2")
    press(page, "r")
    expect(page.locator("#name")).to_have_text("0.mp4")


def test_the_outline_follows_its_thing_and_a_click_finds_it_again(page):
    expect(page.locator("#name")).to_have_text("1.mp4")
    expect(page.locator("#play")).to_have_text("Play")
    places = []
    for seconds, shown in ((0.5, "0:00.40"), (2.1, "0:02.00")):
        seek(page, seconds, 5)
        rests_at(page, shown)
        places.append(page.locator("#region").bounding_box()["x"])
    assert places[1] - places[0] > 100
    page.click("#region")
    expect(page.locator("#picture")).to_be_visible()
    assert "frame_box=" in page.url
    expect(cards(page)).to_contain_text(["in 2 files"])


def test_a_zone_is_drawn_on_the_picture(page):
    page.click("#draw-zone")
    screen = page.locator("#screen").bounding_box()
    page.mouse.move(screen["x"] + screen["width"] * 0.7, screen["y"] + 1)
    page.mouse.down()
    page.mouse.move(screen["x"] + screen["width"], screen["y"] + screen["height"], steps=3)
    page.mouse.up()
    expect(page.locator("#active-filters")).to_contain_text("in the zone")
    assert page.input_value("#zone").endswith(",0.00,1.00,1.00")
    expect(cards(page)).to_have_count(1)
    expect(cards(page)).not_to_contain_text(["files"])
    expect(page.locator("#zone-box")).to_be_visible()
