"""vidspan in child processes, reached only through its entry point."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import httpx

PROGRAM = [sys.executable, "-c", "from vidspan.cli.main import main; main()"]
PATIENCE_SECONDS = 900  # the first use of a model downloads and converts it


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if name != "VIDSPAN_TOKEN"}
    return inherited | {name: str(value) for name, value in variables.items()}


def run_alone(*arguments, launcher=(), stdin="", **variables):
    command = [*launcher, *PROGRAM, *map(str, arguments)]
    settings = {"capture_output": True, "text": True, "timeout": PATIENCE_SECONDS}
    return subprocess.run(command, input=stdin, env=environment(**variables), **settings)


class Server:
    def __init__(self, address, client):
        self.address, self.client = address, client

    def ask(self, route, of=None, *, body=None, content=None, headers=None, **parameters):
        """`of` is the id of the video in the route's path."""
        method, path = route.format(video=of).split()
        given = {"params": parameters, "json": body, "content": content, "headers": headers}
        return self.client.request(method, path, **given)

    def json(self, route, of=None, *, status=200, **given):
        answer = self.ask(route, of, **given)
        assert answer.status_code == status, answer.text
        return answer.json()

    def when_idle(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while jobs := [
            job
            for job in self.json("GET /api/status")["jobs"]
            if job["status"] in ("waiting", "running")
        ]:
            if time.monotonic() > deadline:
                raise TimeoutError(jobs)
            time.sleep(0.05)

    def ids(self):
        return {video["name"]: video["id"] for video in self.json("GET /api/videos")["videos"]}


@contextmanager
def serving(*arguments, bearer=None, **variables):
    """`vidspan serve` on a free port of loopback, once it has indexed what it was given.

    The client sends `bearer`, or else the token in the printed address.
    """
    arguments = ["serve", *map(str, arguments), "--port", "0"]
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as state:
        variables["XDG_STATE_HOME"] = state  # where the token is saved
        pipes = {"stdout": subprocess.PIPE, "stderr": log, "text": True}
        with subprocess.Popen(
            [*PROGRAM, *arguments], env=environment(**variables), **pipes
        ) as child:
            try:
                found = next(
                    filter(None, map(re.compile(r"http://\S+").search, child.stdout)), None
                )
                assert found, "the server printed no address"
                address, _, printed_token = found[0].partition("?token=")
                headers = {"Authorization": f"Bearer {bearer or printed_token}"}
                settings = {"headers": headers, "timeout": PATIENCE_SECONDS, "trust_env": False}
                with httpx.Client(base_url=address, **settings) as client:
                    server = Server(found[0], client)
                    server.when_idle()
                    yield server
            finally:
                child.terminate()
                try:
                    child.wait(30)
                finally:
                    child.kill()
                    log.seek(0)
                    sys.stderr.write(log.read())
