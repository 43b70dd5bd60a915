"""The time and memory of a whole Python process."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the peak of resident memory, with that of its child processes
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.gigabytes:5.2f} GB"


def measure(*arguments: object, **environment: str) -> Cost:
    """Runs Python with these arguments, and with an empty feature store."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        variables = os.environ | {"VIDSPAN_HOME": home} | environment
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=variables, stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error):  # a process may end while it is looked at
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(seconds, peak / 1e9, output.read().strip())
