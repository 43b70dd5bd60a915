import socket

import pytest

from vidspan.web import server
from vidspan.web.guard import Access

TOKEN = "a-long-token"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "example@localhost"}, 403),
        ({"Host": "["}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_host_and_origin(serve, headers, status):
    response = serve().get("/api/library", headers=headers)
    assert response.status_code == status or (response.status_code, headers) == (400, {"Host": "["})


def test_the_page_may_be_linked_to_but_loads_nothing_from_elsewhere(serve):
    page = serve().get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_a_token_is_needed_for_everything(serve):
    api = serve(access=Access("0.0.0.0", TOKEN, ["Studio.example"]))
    for path in (
        "/",
        "/?token=wrong",
        "/page/main.js",
        "/openapi.json",
        f"/api/library?token={TOKEN}",
    ):
        assert api.get(path).status_code == 401
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    hosts = "192.0.2.1:80", "studio.example", "other.example"
    assert [
        api.get("/api/library", headers=bearer | {"Host": host}).status_code for host in hosts
    ] == [200, 200, 403]
    entering = api.get(f"/?token={TOKEN}")
    assert (entering.status_code, "HttpOnly" in entering.headers["Set-Cookie"]) == (303, True)
    assert api.get("/api/library").status_code == 200


@pytest.mark.usefixtures("colour_encoder")
@pytest.mark.parametrize(
    ("options", "host", "has_token"),
    [
        ([], "127.0.0.1", True),
        (["--no-token"], "127.0.0.1", False),
        (["--host", "0.0.0.0"], "0.0.0.0", True),
        (["--allow-host", "a.example"], "127.0.0.1", True),
    ],
)
def test_the_command_has_a_token_unless_told_otherwise(run, monkeypatch, options, host, has_token):
    asked, listening = [], server._listen
    monkeypatch.setattr(
        server, "_listen", lambda address, port: asked.append(address) or listening("127.0.0.1", 0)
    )
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    assert ("?token=" in run("serve", *options).out, asked) == (has_token, [host])


@pytest.mark.usefixtures("colour_encoder")
def test_bad_settings(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in run("serve", "--port", taken.getsockname()[1]).error
    assert "no such file" in run("serve", tmp_path / "typo", "--port", 0).error
    assert "8 or more" in run("serve", "--token", "abc").error
