"""Choosing among the documents of a dataset."""

from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Body, Response

from app.api.jobs import STARTS_JOB, Wait, started
from app.api.routing import NameInPath, TheRuntime, new_router
from services.choosing import labelling, selecting
from services.jobs.ledger import Job
from services.selection.results import Offers
from services.selection.settings import NextRequest, SelectRequest

router = new_router("/v1/datasets/{name}", "Choosing documents")

# Calls that wait for an index must not use up the threads of the other routes.
_threads = CapacityLimiter(8)


@router.post("/next")
async def next_documents(
    runtime: TheRuntime,
    name: NameInPath,
    request: Annotated[NextRequest, Body(examples=[{"topic": "urgent", "query": "today, now"}])],
) -> Offers:
    """The documents to judge now, given every judgement so far. No training is needed."""
    arguments = runtime.store, runtime.background, name, request
    return await to_thread.run_sync(labelling.next_documents, *arguments, limiter=_threads)


@router.post("/select", **STARTS_JOB)
async def select_documents(
    response: Response,
    runtime: TheRuntime,
    name: NameInPath,
    request: Annotated[SelectRequest, Body(examples=[{"topic": "billing", "into": "smaller"}])],
    wait: Wait = 0,
) -> Job:
    """Write the fewest labelled documents that teach as much as all, as a new dataset.

    The job's result holds the held-out learning curve.
    """
    job = await to_thread.run_sync(selecting.record_selection, runtime.store, name, request)
    return await started(runtime, job, wait, response)
