"""Asks a server with OpenAI's chat API, such as Ollama, llama.cpp or vLLM."""

import base64
import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2

from vidspan.core.errors import VidspanError, excerpt, reason
from vidspan.encoders.verifier.interface import (
    Verifier,
    VerifierError,
    first_word,
    question,
    yes_against_no,
)
from vidspan.media.images import Pixels
from vidspan.media.stills import as_jpeg

# Not OPENAI_API_KEY, which would then be sent to whatever server is named.
KEY_VARIABLE = "VIDSPAN_VERIFY_KEY"
TIMEOUT_VARIABLE = "VIDSPAN_VERIFY_TIMEOUT"
_DEFAULT_SECONDS = 60.0  # for one answer. Ollama loads the model during the first.
_MAX_SECONDS = 86_400.0
_ENDPOINT = "/chat/completions"
_MAX_TOKENS = 8  # the word may follow a mark or a blank line
# A server that does not know one of these refuses the request, which is then sent without them.
_OPTIONAL = {"logprobs": True, "top_logprobs": 20, "reasoning_effort": "none"}
_BAD_REQUEST = (400, 422)


class ServerVerifier(Verifier):
    def __init__(self, address: str, model: str | None) -> None:
        self._url = _endpoint(address)
        self.name = f"{self._url.scheme}://{self._url.netloc.decode()}"
        self._fields: dict[str, Any] = {"temperature": 0, "max_tokens": _MAX_TOKENS}
        if model:
            self._fields["model"] = model
        self._key, self._seconds = _key(), _timeout()

    def log_odds(self, image: Pixels, sentence: str) -> float:
        # As data, since Ollama fetches no URL, and alone, since a server may take only one.
        data = f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(image)).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": data}},
            {"type": "text", "text": question(sentence)},
        ]
        body = self._fields | {"messages": [{"role": "user", "content": content}]}
        response = self._post(body)
        if not response.is_success:
            raise VerifierError(
                f"it answered {response.status_code}: {self._quoted(response.text)}"
            )
        try:
            return self._read(response.json()["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"its answer is no chat completion: {self._quoted(response.text)}"
            raise VerifierError(cause) from error

    def _post(self, body: dict[str, Any]) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # Neither a proxy nor a redirect may take frames to an address that the user did not name.
        client = httpx2.Client(
            headers=headers, timeout=self._seconds, trust_env=False, follow_redirects=False
        )

        def send() -> httpx2.Response:
            response = client.post(self._url, json=body | _OPTIONAL)
            if response.status_code in _BAD_REQUEST:
                return client.post(self._url, json=body)
            return response

        # The client's time-out is for each read, which a trickle of bytes would never reach.
        thread = ThreadPoolExecutor(1, thread_name_prefix="vidspan-verifier")
        try:
            return thread.submit(send).result(self._seconds)
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise VerifierError(f"it gave no answer within {self._seconds:g} s") from error
        except (httpx2.HTTPError, UnicodeError) as error:
            raise VerifierError(reason(error)) from error
        finally:
            client.close()
            thread.shutdown(wait=False)

    def _read(self, choice: Any) -> float:
        """Takes the probabilities of the answer's word if they are given, or else the word."""
        text = choice["message"]["content"] or ""
        if (word := first_word(text)) not in ("yes", "no"):
            raise VerifierError(f"it said {self._quoted(text)}, and neither yes nor no")
        for token in (choice.get("logprobs") or {}).get("content") or ():
            if first_word(token["token"]) == word:
                rivals = [(one["token"], one["logprob"]) for one in token.get("top_logprobs") or ()]
                if (log_odds := yes_against_no(rivals)) is not None:
                    return log_odds
        return math.inf if word == "yes" else -math.inf

    def _quoted(self, text: str) -> str:
        return excerpt(text.replace(self._key, "…") if self._key else text, 200)


def _endpoint(address: str) -> httpx2.URL:
    """Takes a server's address, its API's base, or the endpoint itself."""
    example = "Give one like http://localhost:11434/v1."
    try:
        url = httpx2.URL(address)
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise VidspanError(f"The verifier's address is not valid. {example}") from error
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise VidspanError(f"The verifier's address is no http or https one. {example}")
    base = url.path.rstrip("/").removesuffix(_ENDPOINT) or "/v1"
    return url.copy_with(path=base + _ENDPOINT)


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise VidspanError(f"{KEY_VARIABLE} has characters that no key has. Set it again.")
    return key


def _timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE, "").strip()
    try:
        seconds = float(text or _DEFAULT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= _MAX_SECONDS:
        raise VidspanError(
            f"{TIMEOUT_VARIABLE} is {excerpt(text)}. Give seconds, up to {_MAX_SECONDS:g}."
        )
    return seconds
