"""The record of every job, which is the truth about it whatever the queue believes."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select, tuple_, update

from models_store.tables import jobs

UNFINISHED = ("queued", "running")


class JobRow(NamedTuple):
    id: str
    task: str
    subject: str
    state: str
    progress: float
    created_at: float
    started_at: float | None = None
    finished_at: float | None = None
    error: str | None = None
    result: dict[str, Any] | None = None


def add_job(connection: Connection, job: JobRow, arguments: dict[str, Any]) -> None:
    connection.execute(insert(jobs), job._asdict() | {"arguments": arguments})


def find_job(connection: Connection, job_id: str) -> JobRow | None:
    row = connection.execute(select(*jobs.c[JobRow._fields]).where(jobs.c.id == job_id)).first()
    return JobRow(*row) if row else None


def read_arguments(connection: Connection, job_id: str) -> dict[str, Any]:
    arguments: dict[str, Any] = connection.scalar(
        select(jobs.c.arguments).where(jobs.c.id == job_id)
    )
    return arguments


def list_jobs(
    connection: Connection, state: str | None, before: JobRow | None, limit: int
) -> list[JobRow]:
    """Newest first."""
    query = select(*jobs.c[JobRow._fields]).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    if state:
        query = query.where(jobs.c.state == state)
    if before:
        query = query.where(tuple_(jobs.c.created_at, jobs.c.id) < (before.created_at, before.id))
    return [JobRow(*row) for row in connection.execute(query.limit(limit))]


def unfinished_jobs(connection: Connection) -> dict[str, str]:
    """The subject of each, by id, oldest first."""
    query = select(jobs.c.id, jobs.c.subject).where(jobs.c.state.in_(UNFINISHED))
    return dict(connection.execute(query.order_by(jobs.c.created_at)).all())


def count_jobs(connection: Connection) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    return dict(connection.execute(query).all())


def change_job(connection: Connection, job_id: str, **values: Any) -> bool:
    """Change a job unless it has ended; a job ends only once."""
    statement = update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(UNFINISHED))
    return connection.execute(statement, values).rowcount > 0
