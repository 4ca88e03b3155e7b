"""Bounds on what the server holds at once, so that overload costs a 503 and not its memory."""

from starlette.types import Message, Receive

from app.api.access import Headers
from services.config import MEGABYTE, Config
from services.errors import UnavailableError
from services.limits import check_size


class Waiting:
    """The requests that wait or are being answered, and the bytes of their bodies."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.requests = 0
        self.bytes = 0


class Admission:
    """One request's place among the waiting. Its body must be read through `receive`."""

    def __init__(self, waiting: Waiting, headers: Headers, receive: Receive, upload: bool) -> None:
        self._waiting = waiting
        self._receive = receive
        self._upload = upload
        self._declared = int(headers.get(b"content-length", 0))
        self._received = 0
        self._held = 0

    def __enter__(self) -> Receive:
        if self._waiting.requests >= self._waiting.config.queue_requests:
            raise _overloaded()
        self._make_room(self._declared)
        self._waiting.requests += 1
        return self.receive

    def __exit__(self, *_exception: object) -> None:
        self._waiting.requests -= 1
        self._waiting.bytes -= self._held

    async def receive(self) -> Message:
        message = await self._receive()
        self._received += len(message.get("body", b""))
        if self._received > self._declared:
            self._make_room(self._received)
        return message

    def _make_room(self, size: int) -> None:
        waiting = self._waiting
        if self._upload:  # It goes to disk.
            check_size(waiting.config, "max_upload_mb", size, "The upload")
            return
        check_size(waiting.config, "max_request_mb", size, "The request")
        others = waiting.bytes - self._held
        if others and others + size > waiting.config.queue_mb * MEGABYTE:
            raise _overloaded()
        waiting.bytes, self._held = others + size, size


def _overloaded() -> UnavailableError:
    return UnavailableError("The service is overloaded. Try again, with fewer calls at once.")
