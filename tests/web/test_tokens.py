"""`vidspan serve` has a token, which lasts and which no other account can learn."""

import re
import sys
from contextlib import redirect_stdout
from types import SimpleNamespace

import pytest
from starlette.responses import Response
from starlette.testclient import TestClient

from vidspan.web import server
from vidspan.web.guard import Access, Guard
from vidspan.web.tokens import token_file

pytestmark = pytest.mark.usefixtures("colour_encoder", "usual_umask")
needs_modes = pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")


@pytest.fixture
def start(run, monkeypatch):
    """Runs the command up to where it would serve, and returns its outcome."""
    monkeypatch.delenv("VIDSPAN_TOKEN", raising=False)
    monkeypatch.setattr(server, "server_for", lambda app: SimpleNamespace(run=lambda _: None))
    return lambda *options: run("serve", "--port", 0, *options)


def token_in(outcome):
    return re.search(r"\?token=(\S+)", outcome.out)[1]


@needs_modes
def test_the_token_lasts_in_a_private_file(start):
    assert token_in(start()) == token_in(start()) == token_file().read_text().strip()
    assert token_file().stat().st_mode & 0o777 == 0o600


@needs_modes
def test_a_token_that_others_could_read_is_replaced(start):
    exposed = token_in(start())
    token_file().chmod(0o644)
    outcome = start()
    assert "it is replaced" in outcome.err
    assert exposed != token_in(outcome) == token_in(start())


@pytest.mark.parametrize("content", [b"", b"short", b"\xff" * 32])
def test_a_damaged_token_is_replaced(start, content):
    start()
    token_file().write_bytes(content)
    assert len(token_in(start())) == 32


def test_a_token_that_cannot_be_saved_still_guards(start):
    token_file().parent.touch()
    outcome = start()
    assert "cannot be saved" in outcome.err
    assert len(token_in(outcome)) == 32


@needs_modes
@pytest.mark.parametrize(("mode", "is_shown"), [(0o600, True), (0o644, False)])
def test_no_log_that_others_can_read_gets_the_token(start, tmp_path, mode, is_shown):
    token = token_in(start())
    (log := tmp_path / "log").touch(mode)
    with log.open("w") as output, redirect_stdout(output):
        start()
    assert (token in log.read_text()) == is_shown
    assert (str(token_file()) in log.read_text()) != is_shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "only for a loopback"),
        (["--allow-host", "a.example"], "only for a loopback"),
        (["--token", "a-long-token"], "cannot be used with"),
    ],
)
def test_no_token_is_for_loopback_only(start, options, cause):
    assert cause in start("--no-token", *options).error


def test_two_servers_with_one_port_keep_their_cookies_and_neither_holds_a_token():
    """As in two containers, whose ports differ only outside."""
    tokens, cookies, clients = ["first-token", "second-token"], {}, []
    for token in tokens:
        app = Guard(Response(), Access(token=token), limits={})
        clients.append(TestClient(app, "http://localhost:8642", follow_redirects=False))
        cookies |= clients[-1].get(f"/?token={token}").cookies
    header = "; ".join(f"{name}={value}" for name, value in cookies.items())
    assert not any(token in header for token in tokens)
    for client in clients:
        assert client.get("/api/library", headers={"Cookie": header}).status_code == 200
        assert client.get("http://localhost:1/", headers={"Cookie": header}).status_code == 401


def test_a_browser_opens_two_servers_by_their_printed_addresses(serve, visit):
    one, other = (serve(access=Access(token="a-long-token")) for _ in range(2))
    page = visit(one, url=f"{one.base_url}/?token=a-long-token")
    second_tab = page.context.request
    assert second_tab.get(f"{other.base_url}/api/library").status == 401
    assert second_tab.get(f"{other.base_url}/?token=a-long-token").ok
    assert page.reload().ok
    assert "token" not in page.url
