"""The page's main jobs, in real Firefox. Playwright cannot drive one that it did not build."""

import io
import shutil

import numpy as np
import pytest
from marionette_driver import By, keys
from marionette_driver.marionette import Marionette
from PIL import Image

from support.clips import watch
from support.page import said
from support.videos import colour_of, shots, write_video
from support.waiting import eventually

KEYS = keys.Keys
_QUIET = {"media.autoplay.default": 0, "browser.download.folderList": 2}


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), 20)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def comes_to_say(self, selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        eventually(lambda: text in self.driver.execute_script(script, [selector]), 20)

    def press(self, *pressed):
        sequence = self.driver.actions.sequence("key", "keyboard")
        for key in pressed:
            sequence.send_keys(key)
        sequence.perform()

    def colour(self):
        picture = self.driver.screenshot(self.find("#video"), format="binary")
        image = Image.open(io.BytesIO(picture)).convert("RGB")
        return colour_of(np.array(image.resize((3, 3)))[1:2, 1:2])


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def tab(downloads, tmp_path_factory):
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    driver = Marionette(
        bin=firefox,
        port=0,
        headless=True,
        gecko_log=str(tmp_path_factory.mktemp("firefox") / "log"),
        prefs=_QUIET | {"browser.download.dir": str(downloads)},
    )
    driver.start_session()
    driver.set_window_rect(width=1280, height=900)
    yield Tab(driver)
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


def test_search_play_trim_judge_select_and_download(tab, api, downloads):
    tab.driver.navigate(str(api.base_url))
    tab.comes_to_say("#found h2", "3 videos")
    tab.find("#query").send_keys("red", KEYS.ENTER)
    tab.comes_to_say("#name", "red.mp4")
    tab.comes_to_say("#time", "0:15.90")
    tab.comes_to_say("#play", "Play")
    eventually(lambda: tab.colour() == "red", 20)

    tab.press(KEYS.ESCAPE, *[KEYS.ARROW_LEFT] * 10, "o", "a", "s", "d")
    tab.comes_to_say("#accept", "Accepted")
    tab.comes_to_say("#select-count", "1")
    assert said(api) == [("red", "accept", 10, 15)]
    clip = downloads / "01-red-0m10s.mp4"
    eventually(lambda: clip.exists() and clip.stat().st_size, 20)
    assert len(watch(clip)[0]) == 50


def test_add_a_video_that_needs_a_preview_and_browse_it(tab, serve, tmp_path):
    frames = shots(("green", 3), ("blue", 2), rate=5)
    video = write_video(tmp_path / "a.mov", frames, rate=5, codec="prores_ks", pixels="yuv422p10le")
    tab.driver.navigate(str(serve().base_url))
    tab.comes_to_say("#found .state", "No videos yet")
    tab.driver.execute_script("document.querySelector('#video-file').hidden = false")
    tab.find("#video-file").send_keys(str(video))
    tab.comes_to_say("#found h2", "1 video")
    tab.find("#found .card").click()
    tab.comes_to_say(".divider", "2 shots")
    tab.press(KEYS.ARROW_DOWN, KEYS.ARROW_DOWN)
    tab.comes_to_say("#in", "0:03.00")
    eventually(lambda: tab.colour() == "blue", 20)
