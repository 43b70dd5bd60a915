"""Background jobs, and what a client polls."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from vidspan.web.schemas.common import Id, Shown
from vidspan.web.state import jobs
from vidspan.web.state.training import Trained

_MAX_WARNINGS = 100


class Task(BaseModel):
    label: Shown
    progress: float | None = Field(description="From 0 to 1, if it is known.")


def _tasks_of(job: jobs.Job) -> list[Task]:
    return [
        Task(label=task.label, progress=min(task.done / task.total, 1) if task.total else None)
        for task in list(job.tasks)
    ]


class Job(BaseModel):
    id: Id
    kind: jobs.Kind
    title: Shown
    status: jobs.Status
    cancelling: bool
    tasks: list[Task]
    warnings: list[Shown]
    error: Shown | None
    summary: Shown | None = Field(default=None, description="Of indexing, or advice on a model.")
    file: Shown | None = Field(default=None, description="An export's. `/file` returns it.")
    model: str | None = Field(default=None, description="The name of the model that was trained.")
    is_offered: bool = Field(False, description="Whether that is better than the default.")
    comparison: dict[str, Any] = Field({}, description="The default's metrics, and the model's.")

    @classmethod
    def of(cls, job: jobs.Job) -> "Job":
        status, result = job.status, dict[str, Any]()
        match job.result:
            case Path(name=name):
                result = {"file": name}
            case Trained(model, advice, rows, is_offered):
                result = {"model": model, "summary": advice, "comparison": rows}
                result["is_offered"] = is_offered
            case str(summary):
                result = {"summary": summary}
        warnings = list(dict.fromkeys(job.warnings))
        if (rest := len(warnings) - _MAX_WARNINGS) > 0:
            warnings[_MAX_WARNINGS:] = [f"{rest:,} more warnings are in the server's log."]
        return cls(
            id=job.id,
            kind=job.kind,
            title=job.title,
            status=status,
            cancelling=job.cancelled.is_set() and status == "running",
            tasks=_tasks_of(job),
            warnings=warnings,
            error=job.error or None,
            **result,
        )


class Status(BaseModel):
    instance: str = Field(description="It changes when the server is restarted.")
    revisions: dict[str, str] = Field(
        description="Tokens for `library`, `labels` and `selects`. Each changes when that does."
    )
    jobs: list[Job]
