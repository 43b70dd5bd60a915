"""Running the program as a process of its own, to see what it imports."""

import subprocess
import sys
from dataclasses import dataclass

FRAMEWORKS = {"torch", "transformers"}

_PROGRAM = """
import sys
from vidspan.cli.main import main

try:
    main()
finally:
    print(*(name for name, module in sys.modules.items() if module), file=sys.stderr)
"""


@dataclass
class Process:
    out: str
    modules: set[str]


def run_alone(*arguments):
    command = [sys.executable, "-c", _PROGRAM, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert ended.returncode == 0, ended.stderr
    return Process(ended.stdout, set(ended.stderr.splitlines()[-1].split()))
