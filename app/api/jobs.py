"""Watching and cancelling jobs."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import Path, Query, Response

from app.api.routing import Paged, TheRuntime, TheStore, new_router
from services.jobs import ledger
from services.jobs.ledger import Job, State
from services.paging import Page
from services.processes.runtime import Runtime

router = new_router("/v1/jobs", "Jobs")

JobId = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Wait = Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for the job to end.")]

STARTS_JOB: dict[str, Any] = {
    "status_code": 202,
    "responses": {200: {"model": Job, "description": "The job has ended within `wait`."}},
}
"""The options of a route that starts a job."""


class JobQuery(Page):
    state: State | None = None


class JobList(Paged):
    jobs: list[Job]


@router.get("")
def list_jobs(store: TheStore, query: Annotated[JobQuery, Query()]) -> JobList:
    """Newest first."""
    jobs, cursor = ledger.list_jobs(store, query.state, query)
    return JobList(jobs=jobs, next_cursor=cursor)


@router.get("/{id}")
async def get_job(runtime: TheRuntime, id: JobId, wait: Wait = 0) -> Job:
    return await _wait(runtime, await asyncio.to_thread(ledger.find_job, runtime.store, id), wait)


@router.post("/{id}/cancel")
def cancel_job(store: TheStore, id: JobId) -> Job:
    """A cancelled job leaves nothing behind. One that has already ended stays as it is."""
    return ledger.cancel_job(store, id)


async def started(runtime: Runtime, job: Job, wait: float, response: Response) -> Job:
    """Start a recorded job, and make the reply of a route that `STARTS_JOB`."""
    await asyncio.to_thread(runtime.jobs.start_now, job)
    job = await _wait(runtime, job, wait)
    response.status_code = 200 if job.finished else 202
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


async def _wait(runtime: Runtime, job: Job, seconds: float) -> Job:
    began = time.monotonic()
    while not (job.finished or runtime.stopping.is_set()):
        waited = time.monotonic() - began
        if waited >= seconds:
            break
        await asyncio.sleep(min(0.02 + waited / 100, 0.5, seconds - waited))
        job = await asyncio.to_thread(ledger.find_job, runtime.store, job.id)
    return job
