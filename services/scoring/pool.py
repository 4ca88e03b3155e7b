"""Getting each scoring request to a process that answers it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from services.errors import NotFoundError
from services.models.catalog import Versions, find_versions
from services.models.kind import AnyKind
from services.processes.children import ChildDiedError, Children
from services.recent import Recent
from services.schema import DocumentsRequest
from services.scoring.answers import (
    Answer,
    answer_in_worker,
    load_in_worker,
    read_request,
    respond,
)
from services.scoring.scorers import Scorers
from services.scoring.sharing import SharedCalls
from services.store import Store

Result = TypeVar("Result")

# Up to this size, the trip to a worker would cost more than the scoring.
_IN_PLACE_BYTES = 8192
_IN_PLACE_INPUTS = 32


class ScoringPool:
    def __init__(self, store: Store, workers: Children) -> None:
        self.workers = workers
        self.versions = Recent(partial(find_versions, store))
        self._store = store
        self._couriers = ThreadPoolExecutor(store.config.workers, "courier")
        self._scorers = Scorers()
        self._shared = SharedCalls()

    async def answer(self, kind: AnyKind, name: str, body: bytes) -> Answer:
        try:
            return await self._answer(kind, name, await self.versions.get(kind, name), body)
        except NotFoundError:
            # Another process may just have added or deleted a version.
            self.versions.forget()
            return await self._answer(kind, name, await self.versions.get(kind, name), body)

    async def _answer(self, kind: AnyKind, name: str, versions: Versions, body: bytes) -> Answer:
        store = self._store
        if len(body) > _IN_PLACE_BYTES:
            return await self._in_worker(answer_in_worker, store, kind, name, versions, body)
        request = read_request(store.config, kind, body)
        is_small = len(request.texts()) <= _IN_PLACE_INPUTS and request.is_light()
        if not is_small or kind.needs_store(request):
            return await self._in_worker(answer_in_worker, store, kind, name, versions, body)
        version = versions.pick(request.version)
        scorer = self._shared.scorer(version.id) or self._scorers.get(version.id)
        if scorer is None:
            # If the tables have to be built, a worker does that.
            await self._in_worker(load_in_worker, store, kind, version.id)
            scorer = self._scorers.get(version.id) or await asyncio.to_thread(
                self._scorers.load, store, kind, version.id
            )
        if isinstance(request, DocumentsRequest):
            results = await self._shared.answer(version.id, scorer, request)
        else:
            results = scorer.answer(request)
        return respond(kind, name, version, results)

    async def _in_worker(self, function: Callable[..., Result], *arguments: object) -> Result:
        call = partial(self.workers.call, function, *arguments)
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._couriers, call)
        except ChildDiedError:
            return await loop.run_in_executor(self._couriers, call)
