"""What the tests of the page do in a browser."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect


def cards(page):
    return page.locator("[data-screen]:visible .card")


def title(page):
    return page.locator("[data-screen]:visible h2")


def search(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")


def find(page, query, name):
    """Searches, waits for the best moment to open, and leaves the search box."""
    search(page, query)
    expect(page.locator("#editor")).to_be_visible()  # a closed one keeps its last moment's text
    expect(page.locator("#sentence")).to_have_value(query)
    expect(page.locator("#name")).to_have_text(name)
    page.press("#query", "Escape")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def show(page, screen):
    page.click(f"nav [data-view='{screen}']")


def seek(page, seconds, duration):
    """Clicks on the ruler, which must show the whole video."""
    timeline = page.locator("#timeline")
    timeline.click(position={"x": timeline.bounding_box()["width"] * seconds / duration, "y": 8})


def rests_at(page, time):
    expect(page.locator("#time")).to_have_text(time)
    expect(page.locator("#play")).to_have_text("Play")


def on_screen(page):
    """The picture as it is drawn, without its black bars."""
    for _ in range(2):  # a seek may be waiting for the one before, and then has to be painted
        page.wait_for_function("() => !video.seeking && video.readyState >= 2")
        page.wait_for_timeout(150)
    size = page.evaluate("() => [video.videoWidth, video.videoHeight]")
    image = Image.open(io.BytesIO(page.locator("#video").screenshot())).convert("RGB")
    scale = min(image.width / size[0], image.height / size[1])
    left, top = (image.width - scale * size[0]) / 2, (image.height - scale * size[1]) / 2
    return image.resize(size, box=(left, top, image.width - left, image.height - top))


def export(page, button, kind):
    page.click(button)
    page.select_option("#export-format", kind)
    return downloaded(page, lambda: page.click("#export .primary"))


def downloaded(page, action):
    with page.expect_download() as download:
        action()
    file = Path(download.value.path())
    return file.rename(file.with_name(download.value.suggested_filename))


def said(api):
    labels = api.get("/api/labels/items").json()["labels"]
    return sorted((x["query"], x["verdict"], x["start"], x["end"]) for x in labels)


def mark(page, start, end, duration=24):
    for time, key in ((start + 0.05, "i"), (end - 0.05, "o")):
        seek(page, time, duration), press(page, key)
        expect(page.locator(f"#{'in' if key == 'i' else 'out'}")).to_have_text(
            f"0:{round(time):02}.00"
        )


def judge(page, key, count):
    press(page, key)
    expect(page.locator("#label-count")).to_have_text(str(count))
    expect(page.locator("#marked button")).not_to_have_count(0)
