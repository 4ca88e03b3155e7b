"""What every request passes through: access, bounds, errors, metrics and the log."""

import logging
import random
import re
import time
from collections.abc import Awaitable

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import Access, is_open
from app.api.admission import Admission, Waiting
from app.api.metrics import Metrics
from app.api.problems import problem_response
from services.models.kind import AnyKind, all_kinds
from services.processes.logs import fields, log
from services.processes.runtime import Runtime
from services.schema import NAME_PATTERN

_MODEL_ROUTE = re.compile(rf"/v1/([a-z-]+)s/({NAME_PATTERN.strip('^$')})/([a-z]+)")
_CLIENT_LEFT = 499


class _Reply:
    """The `send` of one request."""

    def __init__(self, send: Send) -> None:
        self.request_id = b"%016x" % random.getrandbits(64)
        self.status = 0
        self._send = send

    def __call__(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self.request_id)]
        return self._send(message)


class Gateway:
    def __init__(self, api: ASGIApp, runtime: Runtime, metrics: Metrics) -> None:
        self._api = api
        self._scoring = runtime.scoring
        self._metrics = metrics
        self._access = Access(runtime.store)
        self._waiting = waiting = Waiting(runtime.store.config)
        self._kinds = {(kind.name, kind.verb): kind for kind in all_kinds()}
        metrics.queue_depth.set_function(lambda: waiting.requests)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, reply = time.perf_counter(), _Reply(send)
        match = _MODEL_ROUTE.fullmatch(scope["path"]) if scope["method"] == "POST" else None
        kind = match and self._kinds.get((match[1], match[3]))
        try:
            if is_open(scope["path"]):
                await self._api(scope, receive, reply)
                return
            headers = dict(scope["headers"])
            await self._access.check(headers, only_scores=bool(kind))
            is_form = headers.get(b"content-type", b"").startswith(b"multipart/form-data")
            upload = bool(is_form and match and match[3] in ("files", "import"))
            with Admission(self._waiting, headers, receive, upload) as admitted:
                if match and kind and not scope["query_string"]:
                    await self._score(kind, match[2], admitted, reply)
                else:
                    await self._manage(scope, admitted, reply)
        except ClientDisconnect:
            reply.status = _CLIENT_LEFT
        except Exception as error:
            response = problem_response(error, reply.request_id.decode())
            if not reply.status:
                await response(scope, receive, reply)
        finally:
            self._record(scope, kind, reply, time.perf_counter() - started)

    async def _score(self, kind: AnyKind, name: str, receive: Receive, reply: _Reply) -> None:
        """Scoring skips FastAPI, whose routing alone takes longer than scoring one document."""
        pieces, more = [], True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            pieces.append(message["body"])
            more = message["more_body"]
        answer = await self._scoring.answer(kind, name, b"".join(pieces))
        self._metrics.count_answer(kind, name, answer)
        length = b"%d" % len(answer.body)
        headers = [(b"content-type", b"application/json"), (b"content-length", length)]
        await reply({"type": "http.response.start", "status": 200, "headers": headers})
        await reply({"type": "http.response.body", "body": answer.body})

    async def _manage(self, scope: Scope, receive: Receive, reply: _Reply) -> None:
        async def send(message: Message) -> None:
            # What any reply has told of versions, the next scoring request must know.
            self._scoring.versions.forget()
            await reply(message)

        await self._api(scope, receive, send)

    def _record(self, scope: Scope, kind: AnyKind | None, reply: _Reply, seconds: float) -> None:
        if kind:
            method, route = "POST", f"/v1/{kind.name}s/{{name}}/{kind.verb}"
        elif "route" in scope and reply.status != 405:
            method, route = scope["method"], scope["route"].path
        else:
            method, route = "", "other"
        self._metrics.count_request(method, route, reply.status, seconds)
        is_routine = reply.status < 400 and (kind or method == "GET")
        level = logging.DEBUG if is_routine else logging.INFO
        if log.isEnabledFor(level):
            # No query string: it may hold ids or topics.
            request = {"method": scope["method"], "path": scope["path"][:200]}
            outcome = {"status": reply.status, "seconds": round(seconds, 4)}
            line = fields(request_id=reply.request_id.decode(), **request, **outcome)
            log.log(level, "request", extra=line)
