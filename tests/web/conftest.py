import os
import shutil
import socket
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from vidspan.web.app import application
from vidspan.web.guard import Access
from vidspan.web.server import server_for
from vidspan.web.state import training
from vidspan.web.state.app_state import AppState, Settings

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
expect.set_options(timeout=20_000)


class Client(httpx.Client):
    def wait(self):
        """Waits for all indexing, and returns the problems of the files that were skipped."""
        while any(
            job["kind"] == "index" and job["status"] in ("waiting", "running")
            for job in self.get("/api/status").json()["jobs"]
        ):
            time.sleep(0.05)
        files = self.get("/api/files").json()["files"]
        return [
            f"{file['path']}: {file['problem']}" for file in files if file["status"] == "skipped"
        ]

    def export(self, body):
        """Returns the response with the file, or else the job that failed."""
        job = self.finish(self.post("/api/jobs/export", json=body))
        return self.get(f"/api/jobs/{job['id']}" + "/file" * (job["status"] == "done"))

    def finish(self, started):
        """Waits for the job of a response."""
        assert started.status_code == 202, started.text
        while (job := self.get(f"/api/jobs/{started.json()['id']}").json())["status"] in (
            "waiting",
            "running",
        ):
            time.sleep(0.05)
        return job

    def id_of(self, name):
        (video,) = self.get("/api/videos", params={"name": name}).json()["videos"]
        return video["id"]

    def search(self, **parameters):
        response = self.get("/api/search", params=parameters)
        assert response.status_code == 200, response.text
        return [(m["video"]["name"], m["start"], m["end"]) for m in response.json()["moments"]]


@pytest.fixture
def serve(colour_encoder, meanings, monkeypatch):
    """Starts a real server on loopback, and returns a client once it has indexed the paths."""
    monkeypatch.setattr(training, "COMMAND", [sys.executable, "-m", "support.trainer"])
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    with ExitStack() as clients:

        def start(*paths, access=None, port=0, **settings):
            running = clients.enter_context(ExitStack())
            state = AppState(Settings(list(map(str, paths)), **settings))
            server = server_for(application(state, access or Access()))
            listener = running.enter_context(socket.create_server(("127.0.0.1", port)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            running.callback(thread.join)
            running.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = clients.enter_context(Client(base_url=address, timeout=60, trust_env=False))
            client.stop_server = running.close
            if access is None:
                client.wait()
            return client

        yield start


@pytest.fixture
def api(serve, shoot):
    return serve(shoot)


@pytest.fixture(scope="module")  # not for longer, as Playwright keeps an event loop running
def browser():
    if not (chromium := next(filter(None, map(shutil.which, _BROWSERS)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        with playwright.chromium.launch(executable_path=chromium, args=quiet) as launched:
            yield launched


@pytest.fixture
def visit(browser, serve):
    """Opens a server's page in Chromium. No script may fail, nor ask another address."""
    faults = []

    def open_page(api, width=1280, height=800, url=None):
        address = str(api.base_url)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        page.goto(url or address)
        expect(page.locator("nav [aria-current=true]")).to_be_visible()
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults
