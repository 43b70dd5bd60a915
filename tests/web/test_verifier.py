"""The verifier over HTTP and in the page."""

import json
import threading

import pytest
from playwright.sync_api import expect

from support.page import cards, find, title
from support.verifiers import YES, take_of


@pytest.fixture
def api(verifier, serve, takes):
    return serve(takes)


def test_a_search_is_verified_unless_the_client_declines(api, verifier):
    verifier.answers["red"] = {1: YES}
    (moment,) = api.get("/api/search", params={"query": "red"}).json()["moments"]
    assert (take_of(moment), moment["verified"]) == (1, True)
    assert api.post("/api/searches", json={"queries": ["red"]}).json()[0]["moments"] == [moment]
    assert len(api.search(query="red", verify=False)) == 3


def test_a_client_cannot_name_a_verifier(api):
    parameters = {"query": "red", "verify": str(api.base_url)}
    assert api.get("/api/search", params=parameters).status_code == 422


def test_the_stream_lists_results_before_any_check_and_ends_as_a_search_does(api, verifier):
    verifier.answers["red"], verifier.turns = {1: YES}, threading.Semaphore(0)
    with api.stream("GET", "/api/search/stream", params={"query": "red"}) as response:
        steps = map(json.loads, response.iter_lines())
        first = next(steps)
        assert (len(first["moments"]), first["unchecked"], verifier.asked) == (3, 3, [])
        verifier.turns.release(3)
        rest = list(steps)
    assert [step.pop("unchecked") for step in rest] == [2, 1, 0]
    assert rest[-1] == api.get("/api/search", params={"query": "red"}).json()


def test_the_page_marks_each_result_and_never_moves_the_open_one(visit, api, verifier):
    unverified = api.get("/api/search", params={"query": "red", "verify": False}).json()["moments"]
    verifier.answers["red"] = {take_of(unverified[2]): YES}
    verifier.turns = threading.Semaphore(0)
    find(page := visit(api), "red", "takes.mp4")
    expect(cards(page)).to_have_count(3)
    expect(page.locator("#checking")).to_contain_text("3 to go")
    times = cards(page).locator(".time").all_inner_texts()

    verifier.turns.release(2)
    expect(cards(page).get_by_text("not confirmed")).to_have_count(2)
    expect(cards(page).locator(".time")).to_have_text(times)

    verifier.turns.release()
    expect(cards(page)).to_have_count(2)
    expect(cards(page).locator(".time")).to_have_text([times[0], times[2]])
    expect(cards(page)).to_contain_text(["not confirmed", "verified"])
    expect(cards(page).first).to_have_attribute("aria-current", "true")
    expect(title(page)).to_have_text("1 moment")

    page.click("#more-filters summary")
    page.select_option("#verify", "false")
    expect(title(page)).to_have_text("3 moments")
