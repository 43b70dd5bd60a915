"""Fine-tunes a model on a server's labels. Its process ends at once when it is cancelled."""

import json
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, warn
from vidspan.core.progress import Task
from vidspan.web.state.jobs import Job

COMMAND = [sys.executable, "-m", "vidspan.web.state.trainer"]


@dataclass(frozen=True)
class Trained:
    model: str  # the name under which the server offers it
    advice: str
    rows: dict[str, dict[str, Any]]  # the default's and its own metrics, if labels were held out
    is_offered: bool


def train_model(job: Job, arguments: list[str], out: Path) -> Trained:
    """`arguments` are the recipe and its changes."""
    try:
        metrics = _run(job, [*COMMAND, str(out), *arguments])
    except BaseException:
        shutil.rmtree(out, ignore_errors=True)
        raise
    comparison = metrics["against_default"]
    return Trained(out.name, comparison["advice"], comparison["rows"], is_better(comparison))


def is_better(comparison: dict[str, Any]) -> bool:
    """Whether a run beat the default beyond chance. Any other may be worse on new sentences."""
    return bool(comparison["verdict"] == "better")


def _run(job: Job, command: list[str]) -> dict[str, Any]:
    told: dict[str, Any] = {}
    job.tasks = [Task("Starting", None, 0)]
    # In its own session it misses the terminal's Ctrl-C, and is cancelled by the server instead.
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True
    ) as process:

        def end_if_cancelled() -> None:
            while process.poll() is None:
                if job.cancelled.wait(0.1):
                    process.kill()
                    return

        threading.Thread(target=end_if_cancelled).start()
        for line in process.stdout or ():
            if not (line.startswith(b"{") and line.endswith(b"\n")):
                continue  # it is a heartbeat, or a library printed it
            told |= (message := json.loads(line))
            if "task" in message:
                job.tasks = [Task(*message["task"])]
            elif "warning" in message:
                warn(message["warning"])
    job.tasks = []
    job.check()
    if "metrics" not in told:
        raise VidspanError(
            told.get("error", "Training stopped unexpectedly. See the server's log.")
        )
    return dict(told["metrics"])
