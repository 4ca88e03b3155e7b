"""Jobs as users see them."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from models_store import jobs
from models_store.tables import new_id
from services.artifact import Progress, ignore_progress
from services.errors import ConflictError, NotFoundError, UnavailableError
from services.paging import Page
from services.schema import Json
from services.store import Store

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Task = Literal["train", "evaluate", "import", "select"]


class Job(BaseModel):
    id: str
    task: Task
    subject: str = Field(description="What it works on, such as `filters/news`.")
    state: State
    progress: float = Field(description="From 0 to 1.")
    result: Json | None
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.state not in jobs.UNFINISHED


@dataclass(frozen=True)
class Run:
    """What long work knows of whoever asked for it. Outside a job, `Run()` will do."""

    progress: Progress = ignore_progress
    requested_at: float = field(default_factory=time.time)
    job_id: str | None = None

    def succeed(self, connection: Connection, result: Json) -> None:
        """Call this in the transaction that publishes the work.

        A job ends only once, so one that was cancelled, or that ran twice, publishes nothing more.
        """
        if self.job_id and not end_job(
            connection, self.job_id, "succeeded", result=result, progress=1.0
        ):
            raise ConflictError("The job has already ended.")


def new_job_id() -> str:
    """Later ones sort later: on an older SQLite, the queue orders the jobs of one second by id."""
    return f"{time.time_ns():016x}{new_id()[:8]}"


def record_job(
    store: Store, task: Task, subject: str, arguments: Json, job_id: str | None = None
) -> Job:
    row = jobs.JobRow(job_id or new_job_id(), task, subject, "queued", 0.0, time.time())
    with store.database.writing() as connection:
        if len(jobs.unfinished_jobs(connection)) >= store.config.queue_jobs:
            raise UnavailableError("Too many jobs are waiting. Try again, or cancel some.")
        jobs.add_job(connection, row, arguments)
    return Job.model_validate(row._asdict())


def find_job(store: Store, job_id: str) -> Job:
    with store.database.reading() as connection:
        return Job.model_validate(_row(connection, job_id)._asdict())


def list_jobs(store: Store, state: State | None, page: Page) -> tuple[list[Job], str | None]:
    with store.database.reading() as connection:
        before = _row(connection, page.cursor) if page.cursor else None
        rows = jobs.list_jobs(connection, state, before, page.limit + 1)
    return page.cut((Job.model_validate(row._asdict()) for row in rows), lambda job: job.id)


def count_jobs(store: Store) -> dict[str, int]:
    with store.database.reading() as connection:
        return jobs.count_jobs(connection)


def cancel_job(store: Store, job_id: str) -> Job:
    """Whichever process runs the job sees this and kills it. A job that has ended stays so."""
    with store.database.writing() as connection:
        end_job(connection, job_id, "cancelled")
    return find_job(store, job_id)


def cancel_jobs_of(connection: Connection, subject: str) -> bool:
    unfinished = jobs.unfinished_jobs(connection)
    doomed = [job_id for job_id, its_subject in unfinished.items() if its_subject == subject]
    for job_id in doomed:
        end_job(connection, job_id, "cancelled")
    return bool(doomed)


def fail_job(store: Store, job_id: str, error: str) -> None:
    with store.database.writing() as connection:
        end_job(connection, job_id, "failed", error=error)


def end_job(connection: Connection, job_id: str, state: State, **outcome: object) -> bool:
    # The arguments may hold users' data, which an ended job has no reason to keep.
    return jobs.change_job(
        connection, job_id, state=state, finished_at=time.time(), arguments={}, **outcome
    )


def _row(connection: Connection, job_id: str) -> jobs.JobRow:
    if row := jobs.find_job(connection, job_id):
        return row
    raise NotFoundError(f"There is no job {job_id!r}. List the jobs to find its id.")
