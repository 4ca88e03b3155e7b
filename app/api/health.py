"""Whether the service works, and how much."""

import asyncio
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from app.api.routing import TheRuntime, new_router
from services.errors import UnavailableError

router = new_router("", "Health")


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/health/live")
async def live() -> Health:
    return Health(status="ok")


@router.get("/health/ready")
async def ready(runtime: TheRuntime) -> Health:
    """503 unless the database, a scoring worker and the job runner all work."""
    await asyncio.to_thread(runtime.store.database.ping)
    if not runtime.scoring.workers.ready:
        raise UnavailableError("No scoring worker is running. One is being started.")
    if not runtime.jobs.ready:
        raise UnavailableError("The job runner cannot reach its queue. See the log.")
    return Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """In Prometheus's format."""
    registry = request.app.state.metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
