"""Labels, selects and training, in real Chromium."""

import csv
import json

from playwright.sync_api import expect

from support.page import (
    cards,
    downloaded,
    export,
    find,
    judge,
    mark,
    press,
    said,
    search,
    show,
    title,
)


def test_from_an_empty_start_to_a_trained_model_across_a_restart(visit, serve, shoot):
    page = visit(api := serve())
    expect(page.locator("#found .state")).to_contain_text("No videos yet")
    page.set_input_files("#video-file", sorted(shoot.rglob("*.mp4")))
    expect(title(page)).to_have_text("3 videos")
    for number, colour in enumerate(("red", "green", "blue"), 1):
        find(page, colour, f"{colour}.mp4")
        judge(page, "a", number), press(page, "s")
        expect(page.locator("#select-count")).to_have_text(str(number))
        expect(cards(page)).to_contain_text(["accepted"])

    api.stop_server()
    expect(page.locator("#offline")).to_be_visible()
    api = serve(port=api.base_url.port)
    expect(page.locator("#offline")).to_be_hidden()
    page.reload()
    expect(page.locator("#accept")).to_contain_text("Accepted")
    show(page, "selects")
    page.get_by_role("button", name="Move up").last.click()
    expect(cards(page).locator(".title")).to_have_text(["red", "blue", "green"])
    cards(page).first.click()
    expect(page.locator("#name")).to_have_text("red.mp4")
    mark(page, 11, 14)
    expect(cards(page).first).to_contain_text("0:11.0")
    listed = json.loads(export(page, "#export-selects", "json").read_text())["moments"]
    assert [(m["query"], m["start"], m["end"]) for m in listed] == [
        ("red", 11, 14),
        ("blue", 0, 4),
        ("green", 11, 18),
    ]

    show(page, "labels"), page.click("#train"), page.click("#ask .primary")
    expect(page.locator("#jobs progress")).to_be_visible()
    page.reload()
    expect(page.locator("#jobs table")).to_contain_text("new model", timeout=120_000)
    expect(page.locator("#jobs")).to_contain_text("rests on only 3 of your queries")
    expect(page.locator("#model-count")).to_have_text("1")
    assert api.get("/api/search", params={"query": "red", "model": "mine-1"}).is_success


def test_no_verdict_deletes_an_earlier_one(visit, api):
    find(page := visit(api), "red", "red.mp4")
    judge(page, "a", 1)
    mark(page, 20, 22), judge(page, "a", 2)  # a second occurrence
    mark(page, 11, 15), judge(page, "x", 3)  # inside an accepted one
    mark(page, 12, 15), judge(page, "a", 4)  # the rejected one, corrected
    expect(page.locator("#marked button")).to_have_count(4)
    mark(page, 13, 15)
    expect(page.locator("#accept")).to_contain_text("Save correction")
    press(page, "a")
    expect(page.locator("#accept")).to_contain_text("Accepted")
    accepted = [("red", "accept", *span) for span in ((10, 16), (13, 15), (20, 22))]
    assert said(api) == [*accepted, ("red", "reject", 11, 15)]
    judge(page, "a", 3)  # which undoes it
    expect(page.locator("#absent")).to_contain_text("No others")
    judge(page, "n", 4)
    assert ("red", "complete", 0, 24) in said(api)


def test_any_span_is_labelled_and_outlives_its_video(visit, api, shoot):
    cards(page := visit(api)).filter(has_text="red.mp4").click()
    page.fill("#sentence", "=a grey wall")
    mark(page, 2, 5), judge(page, "a", 1)
    page.fill("#sentence", "a cat"), page.click("#absent")
    expect(page.locator("#label-count")).to_have_text("2")
    (shoot / "red.mp4").unlink()
    show(page, "labels")
    expect(cards(page)).to_contain_text(["its video is gone"] * 2)
    page.get_by_role("button", name="Edit").last.click()
    page.get_by_label("End, in seconds").fill("6"), page.click("#ask .primary")
    expect(cards(page).last).to_contain_text("0:06.0")
    page.click("#export-labels"), page.select_option("#export-which", index=1)
    table = downloaded(page, lambda: page.click("#export .primary")).read_text("utf-8-sig")
    assert [row[1:] for row in csv.reader(table.splitlines())][1:] == [
        ["'=a grey wall", "2.0", "6.0"],
        ["a cat", "", ""],
    ]
    page.get_by_role("button", name="Delete").first.click(), page.click("#ask .primary")
    expect(title(page)).to_have_text("1 label in 1 video")
    assert said(api) == [("=a grey wall", "accept", 2, 6)]


def test_two_tabs_see_each_others_changes_and_a_stale_write_is_refused(visit, api):
    find(one := visit(api), "red", "red.mp4")
    search(other := visit(api), "red")
    judge(one, "a", 1), press(one, "s")
    expect(cards(other)).to_contain_text(["accepted"])
    expect(other.locator("#select-count")).to_have_text("1")

    show(other, "labels")
    other.get_by_role("button", name="Edit").click()
    mark(one, 11, 16), press(one, "a")
    expect(one.locator("#accept")).to_contain_text("Accepted")
    other.get_by_label("End, in seconds").fill("13"), other.click("#ask .primary")
    expect(other.locator("#ask-problem")).to_contain_text("changed or deleted elsewhere")
    other.locator("#ask").get_by_text("Cancel").click()
    expect(cards(other)).to_contain_text(["0:11.0"])
    assert said(api) == [("red", "accept", 11, 16)]

    show(other, "selects"), other.click("#delete-collection")
    press(one, "s")
    expect(one.locator("#select-count")).to_have_text("2")
    other.click("#ask .primary")
    expect(other.locator("#toast")).to_contain_text("was changed elsewhere")
    expect(cards(other)).to_have_count(2)
