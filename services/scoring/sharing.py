"""Scoring in one call the small requests that arrive together.

Most of the time for one document goes into getting in and out of the kernels. Nothing waits for
company: requests meet only if the event loop has read them in the same turn.
"""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from services.models.kind import Scorer
from services.schema import DocumentsRequest, Json

Results = Sequence[Any]


class _Call(NamedTuple):
    """Requests to one scorer that differ only in their documents."""

    version_id: str
    scorer: Scorer[Any]
    options: Json
    requests: list[tuple[DocumentsRequest, asyncio.Future[Results]]]


class SharedCalls:
    def __init__(self) -> None:
        self._waiting: list[_Call] = []

    def scorer(self, version_id: str) -> Scorer[Any] | None:
        """The scorer that was fetched, and found intact, earlier in this turn."""
        for call in self._waiting:
            if call.version_id == version_id:
                return call.scorer
        return None

    def answer(
        self, version_id: str, scorer: Scorer[Any], request: DocumentsRequest
    ) -> asyncio.Future[Results]:
        loop = asyncio.get_running_loop()
        results: asyncio.Future[Results] = loop.create_future()
        options = vars(request) | {"documents": None}
        for call in self._waiting:
            if call.scorer is scorer and call.options == options:
                call.requests.append((request, results))
                return results
        self._waiting.append(_Call(version_id, scorer, options, [(request, results)]))
        loop.call_soon(self._make_first_call)
        return results

    def _make_first_call(self) -> None:
        _, scorer, _, requests = self._waiting.pop(0)
        wanted = [(request, future) for request, future in requests if not future.cancelled()]
        documents = [document for request, _ in wanted for document in request.documents]
        try:
            results = scorer.answer(requests[0][0].model_copy(update={"documents": documents}))
        except Exception as error:  # Any text can be scored, so the fault is in the shared options.
            for _, future in wanted:
                future.set_exception(error)
            return
        end = 0
        for request, future in wanted:
            start, end = end, end + len(request.documents)
            future.set_result(results[start:end])
