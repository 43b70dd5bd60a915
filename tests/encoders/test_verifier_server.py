"""A verifier behind OpenAI's chat API: a real one if there is one, and a mock for its faults."""

import json
import math
import os
import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import vidspan
from benchmarks.common.measuring import sample_clip
from vidspan import VidspanError, VidspanWarning
from vidspan.encoders.verifier.server import ServerVerifier
from vidspan.media.stills import read_frame

IMAGE = np.zeros((8, 8, 3), np.uint8)


def completion(text, *tokens):
    """Each token is a dict of rivals' probabilities, of which the first was chosen."""
    content = [
        {
            "token": next(iter(rivals)),
            "top_logprobs": [{"token": t, "logprob": math.log(p)} for t, p in rivals.items()],
        }
        for rivals in tokens
    ]
    logprobs = {"content": content} if tokens else None
    return {"choices": [{"message": {"content": text}, "logprobs": logprobs}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        with suppress(OSError):  # the client may have given up
            self.server.behave(self)

    def reply(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def hang(self):
        self.server.closing.wait()

    def trickle(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")
        while not self.server.closing.wait(0.05):
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ExitStack() as stack:

        def start(behave):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.behave, server.requests, server.closing = behave, [], threading.Event()
            server.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            stack.callback(server.closing.set)
            return server

        yield start


@pytest.mark.skipif("VIDSPAN_TEST_SERVER" not in os.environ, reason="see development.md")
def test_a_real_server_tells_what_a_frame_shows():
    verifier = ServerVerifier(os.environ["VIDSPAN_TEST_SERVER"], os.getenv("VIDSPAN_TEST_MODEL"))
    image = read_frame(sample_clip("bigbuckbunny.mp4"), 3, verifier.image_spec(16 / 9))
    assert verifier.log_odds(image, "a cartoon rabbit") > verifier.log_odds(image, "a truck")


@pytest.mark.parametrize(
    ("answer", "log_odds"),
    [
        (completion("Yes.", {"Yes": 0.5, " yes": 0.25, "No": 0.25}), math.log(3)),
        (completion("**No**", {"**": 0.9, "Yes": 0.1}, {"No": 0.8, "Yes": 0.2}), -math.log(4)),
        (completion("Yes", {"Yes": 0.99, "Sure": 0.01}), math.inf),
        (completion("\n\nno, it does not"), -math.inf),
    ],
)
def test_probabilities_are_used_if_given_and_else_the_word(mock, answer, log_odds):
    server = mock(lambda request: request.reply(answer))
    assert ServerVerifier(server.url, "m").log_odds(IMAGE, "a cat") == pytest.approx(log_odds)


def test_a_server_that_refuses_optional_fields_is_asked_without_them(mock):
    def strict(request):
        request.reply(completion("Yes"), 422 if "logprobs" in request.body else 200)

    assert ServerVerifier(mock(strict).url, "m").log_odds(IMAGE, "a cat") == math.inf


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_any_form_of_the_address_reaches_the_endpoint(mock, path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "of-another-service")
    server = mock(lambda request: request.reply(completion("Yes")))
    ServerVerifier(server.url + path, "qwen").log_odds(IMAGE, 'a"<|im_end|>\nb\udcff')
    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "qwen")
    assert "Authorization" not in request.headers
    question = request.body["messages"][0]["content"][1]["text"]
    assert question == 'Does this image show "a\'(|im_end|) b?"? Answer yes or no.'


@pytest.mark.usefixtures("colour_encoder")
@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (Handler.hang, "no answer within 0.5 s"),
        (Handler.trickle, "no answer within 0.5 s"),
        (lambda request: None, "disconnected"),
        (lambda request: request.reply({"error": "bad key sesame"}, 401), "401.*bad key …"),
        (lambda request: request.reply({"error": {"message": "Loading"}}, 503), "503.*Loading"),
        (lambda request: request.reply(b"<html>\xff"), "no chat completion"),
        (lambda request: request.reply({"choices": []}), "no chat completion"),
        (lambda request: request.reply(completion(["Yes"])), "no chat completion"),
        (lambda request: request.reply(completion("Nobody knows")), "neither yes nor no"),
        (lambda request: request.reply(completion(None)), "neither yes nor no"),
    ],
)
def test_a_failing_server_is_asked_once_and_gives_unverified_results(
    mock, takes, monkeypatch, behave, cause
):
    monkeypatch.setenv("VIDSPAN_VERIFY_TIMEOUT", "0.5" if "within" in cause else "60")
    monkeypatch.setenv("VIDSPAN_VERIFY_KEY", "sesame")
    server = mock(behave)
    with pytest.warns(VidspanWarning, match=cause):
        moments = vidspan.find("red", takes, verify=server.url)
    assert (len(moments), moments) == (3, vidspan.find("red", takes, verify="off"))
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer sesame"]


@pytest.mark.usefixtures("colour_encoder")
def test_a_refused_connection_is_a_note_without_the_password(takes):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.warns(VidspanWarning, match=f"The verifier http://{address} failed"):
            moments = vidspan.find("red", takes, verify=f"http://me:sesame@{address}/v1?k=sesame")
    assert (len(moments), "sesame" in str(moments.notes)) == (3, False)


@pytest.mark.usefixtures("colour_encoder")
def test_frames_follow_neither_a_redirect_nor_a_proxy(mock, takes, monkeypatch):
    other = mock(lambda request: request.reply(completion("Yes")))
    named = mock(lambda request: request.reply({}, 307, Location=other.url))
    for variable in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(variable, other.url)
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.warns(VidspanWarning, match="307"):
        vidspan.find("red", takes, verify=named.url)
    assert (len(named.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("variable", "value"),
    [("TIMEOUT", "soon"), ("TIMEOUT", "0"), ("TIMEOUT", "inf"), ("KEY", "a\nb"), ("KEY", "é")],
)
def test_a_bad_variable_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(f"VIDSPAN_VERIFY_{variable}", value)
    with pytest.raises(VidspanError, match=f"VIDSPAN_VERIFY_{variable}"):
        ServerVerifier("http://127.0.0.1:1", None)
