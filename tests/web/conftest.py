import socket
import threading
import time
from contextlib import ExitStack

import httpx
import pytest

from vidspan.api.serving.app_state import AppState, Settings
from vidspan.web.app import application
from vidspan.web.guard import Access
from vidspan.web.server import server_for


class Client(httpx.Client):
    def wait(self):
        while (state := self.get("/api/indexing").json())["busy"]:
            time.sleep(0.05)
        return state

    def id_of(self, name):
        (video,) = self.get("/api/videos", params={"name": name}).json()["videos"]
        return video["id"]

    def search(self, **parameters):
        response = self.get("/api/search", params=parameters)
        assert response.status_code == 200, response.text
        return [(m["video"]["name"], m["start"], m["end"]) for m in response.json()["moments"]]


@pytest.fixture
def serve(colour_encoder, meanings):
    """Starts a real server on loopback, and returns a client once it has indexed the paths."""
    with ExitStack() as running:

        def start(*paths, access=None, **settings):
            state = AppState(Settings(list(map(str, paths)), **settings))
            server = server_for(application(state, access or Access()))
            listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            running.callback(thread.join)
            running.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = running.enter_context(Client(base_url=address, timeout=60, trust_env=False))
            if access is None:
                client.wait()
            return client

        yield start


@pytest.fixture
def api(serve, shoot):
    return serve(shoot)
