"""The training process ends with its server, and never reads stdin to learn of that."""

import subprocess
import sys

ENDLESS = """
import threading
from vidspan.web.state import trainer

trainer.train = lambda *_, **__: threading.Event().wait()
trainer.main(["out", "recipe"])
"""


def test_it_outlasts_its_stdin_and_ends_once_nobody_reads_its_output():
    command = [sys.executable, "-c", ENDLESS]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"\n"
            process.stdout.close()  # as the system does when the server is killed
            assert process.wait(60) == 1
        finally:
            process.kill()
