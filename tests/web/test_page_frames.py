"""The first and last frames that the page shows are those of the clip and of the timeline."""

from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from support.clips import beeping, watch
from support.page import cards, downloaded, export, on_screen, press, rests_at, seek, show
from support.videos import frame_number, numbered, write_video
from support.waiting import eventually

RATE, NTSC = Fraction(25), Fraction(30000, 1001)
UNEVEN = np.cumsum([0, *np.resize([20, 33, 70, 17, 50], 119)])


def late(milliseconds):
    return [n / RATE + Fraction(milliseconds, 1000) for n in range(120)]


SOURCES = {
    "a.mp4": ([n / NTSC for n in range(120)], {"rate": NTSC, "before": beeping(4, [])}),
    "a.mkv": (late(23), {"tick": Fraction(1, 1000), "before": beeping(5, [], "flac")}),
    "aac.mkv": (late(18), {"tick": Fraction(1, 1000), "before": beeping(5, [])}),
    "a.webm": (
        late(23),
        {"codec": "vp9", "tick": Fraction(1, 1000), "before": beeping(5, [], "libopus")},
    ),
    "late.webm": (late(27), {"codec": "vp9", "tick": Fraction(1, 1000)}),
    "a.mts": (late(39), {"tick": Fraction(1, 1000), "before": beeping(5, [], "ac3")}),
    "a.mov": (late(0), {"codec": "prores_ks", "pixels": "yuv422p10le"}),
    "variable.mp4": ([Fraction(int(ms), 1000) for ms in UNEVEN], {"tick": Fraction(1, 1000)}),
}


def comes_to_show(page, number):
    """Waits for a numbered frame to be on screen, as painting may lag on a busy CPU."""
    eventually(lambda: frame_number(np.array(on_screen(page))) == number, 20)


@pytest.mark.parametrize("name", SOURCES)
def test_marking_frames_30_to_75_exports_just_those(visit, serve, tmp_path, name):
    times, settings = SOURCES[name]
    video = write_video(tmp_path / name, numbered(120, times=times), **{"rate": RATE} | settings)
    cards(page := visit(serve(video))).click()
    expect(page.locator("#name")).to_have_text(name)
    times, _, duration = watch(video)
    for number, key in ((30, "i"), (75, "o")):
        seek(page, sum(times[number - 3 : number - 1]) / 2, duration)
        press(page, *["ArrowRight"] * 4, "ArrowLeft", key)
        expect(page.locator("#time")).to_have_text(f"0:0{times[number] + 1e-9:.2f}")
        comes_to_show(page, number)
    # It plays for under two seconds, which a test that polls the button could miss.
    page.evaluate("() => video.addEventListener('playing', () => (window.hasPlayed = true))")
    press(page, "r")
    page.wait_for_function("() => window.hasPlayed")
    expect(page.locator("#play")).to_have_text("Play")
    comes_to_show(page, 75)  # playing runs past it, and then seeks back
    assert watch(downloaded(page, lambda: press(page, "d")))[1] == list(range(30, 76))

    press(page, "s"), show(page, "selects")
    expect(cards(page)).to_have_count(1)
    item = ElementTree.parse(export(page, "#export-selects", "xml")).find(".//clipitem")
    rate = int(item.findtext("rate/timebase")) / (
        1.001 if item.findtext("rate/ntsc") == "TRUE" else 1
    )
    ends = np.array([int(item.findtext("in")), int(item.findtext("out")) - 1]) / rate + times[0]
    # A timeline has one rate. The variable file's frame 30 falls between two of its frames.
    first = 31 if name == "variable.mp4" else 30
    assert (np.searchsorted(times, ends + 0.0015) - 1).tolist() == [first, 75]


# Each key follows the seek before it at once, which is faster than a screen is refreshed.
STEP_QUICKLY = """async (keys) => {
  for (const key of keys) {
    const seeked = new Promise((done) => video.addEventListener("seeked", done, { once: true }));
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await seeked;
  }
}"""


def test_the_last_of_many_quick_steps_is_the_frame_on_screen(visit, serve, tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(250, RATE), rate=RATE, options={"g": "1"})
    cards(page := visit(serve(video))).click()
    expect(page.locator("#name")).to_have_text("a.mp4")
    seek(page, 0.1, 10)
    rests_at(page, "0:00.08")
    comes_to_show(page, 2)
    for number in range(3, 11):
        page.evaluate(STEP_QUICKLY, ["ArrowRight"] * 3 + ["ArrowLeft"] * 2)
        comes_to_show(page, number)
    press(page, "Space")  # the paused frame must not stay over the playing video
    expect(page.locator("#still")).to_be_hidden()


# Holds each seek for a while, in the state that a browser reports as it seeks.
SEEK_SLOWLY = """() => {
  const real = (name) => Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, name);
  let isHeld = false;
  const seek = (time) => {
    window.seeks.push(video.seeking ? "interrupting" : "alone");
    isHeld = true;
    setTimeout(() => (isHeld = false), 400);
    real("currentTime").set.call(video, time);
  };
  window.seeks = [];
  Object.defineProperties(video, {
    currentTime: { get: real("currentTime").get, set: seek },
    seeking: { get: () => isHeld || real("seeking").get.call(video) },
    readyState: { get: () => (isHeld ? video.HAVE_METADATA : real("readyState").get.call(video)) },
  });
}"""


def test_no_seek_interrupts_another_as_chromium_can_hang_on_that(visit, serve, tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(250, RATE), rate=RATE)
    cards(page := visit(serve(video))).click()
    expect(page.locator("#name")).to_have_text("a.mp4")
    seek(page, 2.02, 10)
    rests_at(page, "0:02.00")
    comes_to_show(page, 50)
    page.evaluate(SEEK_SLOWLY)
    press(page, *["ArrowRight"] * 6)
    comes_to_show(page, 56)
    assert set(page.evaluate("() => seeks")) == {"alone"}


# What Chromium does about once in 600 times on a busy machine, by a frame.
MISS_THE_SEEK_AFTER_PLAYING = """() => {
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
  const miss = (time) => {
    delete video.currentTime;
    set.call(video, time + 0.2);
    window.hasMissed = true;
  };
  const settings = { get, set: miss, configurable: true };
  video.addEventListener("playing", () => Object.defineProperty(video, "currentTime", settings));
}"""


def test_playing_ends_on_the_last_frame_even_if_the_seek_back_misses(visit, serve, tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(250, RATE), rate=RATE)
    cards(page := visit(serve(video))).click()
    expect(page.locator("#name")).to_have_text("a.mp4")
    seek(page, 2.02, 10)
    rests_at(page, "0:02.00")
    comes_to_show(page, 50)
    page.evaluate(MISS_THE_SEEK_AFTER_PLAYING)
    press(page, "o", "r")
    page.wait_for_function("() => window.hasMissed")
    comes_to_show(page, 50)
