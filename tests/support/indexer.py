"""`vidspan` as a process of its own, with the colour encoder and a vector index at any size.

It prints a line when its imports are done. LIMIT is the most bytes that a file may have, or 0.

    python -m support.indexer LIMIT ARGUMENT...
"""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.colour_encoder import use_colour_encoder
from support.detector import use_colour_detector
from vidspan.cli.main import main
from vidspan.core import files
from vidspan.library import storage, vector_index
from vidspan.library.indexing import indexer
from vidspan.streams import frame_retriever


def use_vector_index(monkeypatch):
    monkeypatch.setattr(frame_retriever, "_SECONDS_PER_SEGMENT", 1)  # or videos are read whole
    monkeypatch.setattr(storage, "MAX_EXACT_ROWS", 0)
    monkeypatch.setattr(vector_index, "_ROWS_PER_COMMIT", 20)
    monkeypatch.setattr(vector_index, "_MIN_ROWS_TO_PARTITION", 16)


def start(*arguments, limit=0):
    command = [sys.executable, "-m", "support.indexer", str(limit), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=Path(__file__).parents[1], **pipes)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


if __name__ == "__main__":
    import lancedb  # noqa: F401 (so that a random moment is one of work)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    patches = pytest.MonkeyPatch()
    use_colour_encoder(patches)
    use_colour_detector(patches)
    use_vector_index(patches)
    patches.setattr(files, "SETTLED_SECONDS", 0)
    patches.setattr(indexer, "_SECONDS_BETWEEN_COMMITS", 0.05)
    if limit := int(sys.argv[1]):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    if sys.argv[2] != "mcp":  # whose output is the protocol
        print("ready", flush=True)
    main(sys.argv[2:])
