"""No verdict, trim or select is lost or misplaced, however quick the user or slow the server."""

import json
import time

import pytest
from playwright.sync_api import expect

from support.page import cards, export, find, judge, mark, press, said, search, show, title
from support.videos import shots, write_video
from vidspan.encoders.model_ref import Encoders
from vidspan.web.routes import labels, media


@pytest.fixture
def thrice(serve, tmp_path):
    """Each red shot is in a block of frame times of its own."""
    frames = shots(("grey", 4), *[("red", 4), ("grey", 6)] * 3)
    return serve(write_video(tmp_path / "a.mp4", frames))


@pytest.fixture
def slowed(monkeypatch):
    """Frame times take 1.5 s, and labels half a second."""

    def delay(module, name, seconds):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: time.sleep(seconds) or original(*given))

    delay(media, "times_of", 1.5)
    delay(labels, "_items", 0.5)


def listed(api):
    return [(start, end) for _, start, end in api.search(query="red")]


def test_verdicts_stay_with_their_results_when_the_next_is_opened_at_once(visit, thrice, slowed):
    first, second, third = listed(thrice)
    find(page := visit(thrice), "red", "a.mp4")
    press(page, "a", "ArrowDown", "x", "ArrowDown", "a", "ArrowUp")
    expect(page.locator("#label-count")).to_have_text("3")
    wanted = [("accept", first), ("reject", second), ("accept", third)]
    assert said(thrice) == sorted(("red", verdict, *span) for verdict, span in wanted)


def test_a_mark_and_its_verdict_outlast_the_moment(visit, thrice, slowed):
    (start, end), *_ = listed(thrice)
    find(page := visit(thrice), "red", "a.mp4")
    press(page, "Shift+ArrowRight", "i", "a", "ArrowDown")
    expect(page.locator("#label-count")).to_have_text("1")
    assert said(thrice) == [("red", "accept", pytest.approx(start + 1, abs=0.25), end)]


def test_the_next_result_does_not_take_over_the_last_ones_label(visit, thrice, slowed):
    first, second, _ = listed(thrice)
    find(page := visit(thrice), "red", "a.mp4")
    press(page, "a", "ArrowDown")
    expect(page.locator("#marked button")).to_have_count(1)
    expect(page.locator("#accept")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#save-changes")).to_be_hidden()
    judge(page, "a", 2)
    assert [label[2:] for label in said(thrice)] == sorted([first, second])


@pytest.mark.parametrize("is_followed", [True, False])
def test_a_trimmed_match_comes_back_as_it_was_accepted(visit, api, is_followed):
    find(page := visit(api), "red", "red.mp4")
    mark(page, 11, 15), judge(page, "a", 1)
    if not is_followed:
        page.click("#more-filters summary"), page.select_option("#use-labels", "off")
    find(page, "red", "red.mp4")
    expect(page.locator("#accept")).to_contain_text("Accepted")
    expect(page.locator("output")).to_have_text(["0:11.00", "0:15.00"])
    expect(page.locator("#notes li")).to_have_count(int(is_followed))
    press(page, "x")
    expect(page.locator("#reject")).to_contain_text("Rejected")
    assert said(api) == [("red", "reject", 11, 15)]


def test_a_verdict_changes_the_rows_below_the_open_one_and_no_other(visit, thrice):
    first, second, third = listed(thrice)
    find(page := visit(thrice), "red", "a.mp4")
    judge(page, "x", 1)
    expect(page.locator("#notes")).to_contain_text("follow your verdict")
    expect(cards(page)).to_contain_text(["rejected", "", ""])
    label = {"video": thrice.id_of("a"), "query": "RED", "verdict": "reject", "span": third}
    thrice.post("/api/labels/items", json=label)
    expect(cards(page)).to_have_count(2)
    search(page, "red")
    expect(cards(page)).to_contain_text([f"0:{second[0]:04.1f}"])
    expect(cards(page)).to_have_count(1)
    assert listed(thrice) == [first, second, third]  # for a client that does not ask


def test_a_double_click_accepts_once(visit, api):
    find(page := visit(api), "red", "red.mp4")
    page.dblclick("#accept", delay=400)
    mark(page, 20, 22), judge(page, "x", 2)
    assert [label[1] for label in said(api)] == ["accept", "reject"]


@pytest.fixture
def selected(visit, api):
    page = visit(api)
    for number, colour in enumerate(("red", "green", "blue"), 1):
        find(page, colour, f"{colour}.mp4"), press(page, "s")
        expect(page.locator("#select-count")).to_have_text(str(number))
    show(page, "selects")
    return page


def test_a_double_click_moves_a_select_twice_and_a_removal_is_undone(selected):
    names = cards(selected).locator(".title")
    selected.get_by_role("button", name="Move up").last.dblclick()
    expect(names).to_have_text(["blue", "red", "green"])
    selected.get_by_role("button", name="Remove").nth(1).dblclick(delay=300)
    expect(names).to_have_text(["blue", "green"])
    selected.get_by_role("button", name="Undo").click()
    expect(names).to_have_text(["blue", "red", "green"])


def test_a_trim_of_a_select_is_kept_and_exported(selected, api):
    cards(selected).first.click()
    expect(selected.locator("#name")).to_have_text("red.mp4")
    judge(selected, "a", 1), mark(selected, 11, 14)
    first, *_ = json.loads(export(selected, "#export-selects", "json").read_text())["moments"]
    assert (first["start"], first["end"]) == (11, 14)
    assert said(api) == [("red", "accept", 10, 16)]

    mark(selected, 2, 5), press(selected, "s")  # elsewhere, so it is another moment
    expect(cards(selected)).to_contain_text(["0:10.0", "green", "blue", "0:02.0"])


def test_a_wrong_edit_keeps_what_was_typed_and_a_right_one_moves_the_viewer(visit, api):
    find(page := visit(api), "red", "red.mp4")
    judge(page, "a", 1), show(page, "labels")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Sentence", exact=True).fill("a red wall")
    for end, cause in (("9", "must come after the start"), ("30", "The video ends at 24 s")):
        page.get_by_label("End, in seconds").fill(end), page.click("#ask .primary")
        expect(page.locator("#ask-problem")).to_contain_text(cause)
    page.get_by_label("End, in seconds").fill("13"), page.click("#ask .primary")
    expect(page.locator("#out")).to_have_text("0:13.00")
    expect(page.locator("#sentence")).to_have_value("a red wall")
    assert said(api) == [("a red wall", "accept", 10, 13)]


def test_labels_at_one_time_hide_none_of_each_other(visit, api):
    for query in ("a wall", "paint", "a flag"):
        label = {"video": api.id_of("red"), "query": query, "verdict": "accept", "span": [10, 16]}
        api.post("/api/labels/items", json=label)
    find(page := visit(api), "red", "red.mp4")
    for query in ("a wall", "paint", "a flag"):
        page.locator("#marked").get_by_text(query).click()
        expect(page.locator("#sentence")).to_have_value(query)


def test_only_a_model_that_is_better_is_offered_and_any_can_be_deleted(visit, api, home):
    config = {"version": 1, "model": "demaformer", "encoders": Encoders.named().to_json()}
    for number, verdict in enumerate(("worse", "better", "no better", "unclear"), start=1):
        comparison = {"rows": {"new": {}}, "verdict": verdict, "advice": f"It is {verdict}."}
        (folder := home / "models" / f"mine-{number}").mkdir(parents=True)
        (folder / "metrics.json").write_text(
            json.dumps({"version": 1, "against_default": comparison})
        )
        (folder / "config.json").write_text(json.dumps(config))
    expect((page := visit(api)).locator("#model option")).to_have_text(["similarity", "mine-2"])
    show(page, "labels"), page.click("#models summary")
    worse = page.locator("#model-list li").filter(has_text="It is worse.")
    expect(worse).to_contain_text(time.strftime("%Y"))
    expect(worse.get_by_text("Use")).to_have_count(0)
    worse.get_by_role("button", name="Delete").click(), page.click("#ask .primary")
    expect(page.locator("#model-count")).to_have_text("3")
    expect(title(page)).to_contain_text("0 labels")
    kept = {folder.name for folder in (home / "models").iterdir()}
    assert kept == {"mine-2", "mine-3", "mine-4"}
    assert api.delete("/api/models/%2E%2E").status_code == 404
