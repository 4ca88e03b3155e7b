"""Child processes that run functions, can be killed, and die with their parent.

They are started afresh, not forked, so they inherit no socket and no lock.
"""

import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from services.errors import UnavailableError
from services.failures import CrashError, explain, trace
from services.processes.allocation import tune_allocation
from services.processes.logs import log

Result = TypeVar("Result")

Watch = Callable[[], None]
"""Called a few times a second while a child works. If it raises, the child is killed."""

_WATCH_SECONDS = 0.2
_BUFFER_BYTES = 1 << 20
_BLOATED_BYTES = 1 << 30


class ChildDiedError(UnavailableError):
    """A child was killed at its work."""


class Child:
    def __init__(self, niceness: int = 0) -> None:
        near_end, far_end = socket.socketpair()
        # A usual batch then goes over in one write, without waking the child for each piece.
        near_end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self._connection = Connection(near_end.detach())
        start = f"from {__name__} import serve; serve({far_end.fileno()}, {niceness})"
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", start],
                stdin=subprocess.PIPE,  # Closes when the parent ends, however it ends.
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                process_group=0,  # Ctrl-C is for the parent to handle.
            )

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    def call(
        self, function: Callable[..., Result], *arguments: object, watch: Watch | None = None
    ) -> Result:
        """Run a module-level function in the child; its exception is raised here."""
        try:
            self._connection.send((function, arguments))
            while watch and not self._connection.poll(_WATCH_SECONDS):
                watch()
            result: Result
            result, error = self._connection.recv()
        except (EOFError, OSError):
            self.kill()
            raise ChildDiedError(
                "A worker process was killed, perhaps for lack of memory. Try again."
            ) from None
        except BaseException:
            self.kill()
            raise
        if error:
            raise error
        return result

    def is_bloated(self) -> bool:
        with suppress(psutil.Error):
            memory = psutil.Process(self.process.pid).memory_info()
            return bool(memory.rss - getattr(memory, "shared", 0) > _BLOATED_BYTES)
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdin:
            self.process.stdin.close()


class Children:
    """A number of children, each prepared before it gets work and replaced when it dies."""

    def __init__(self, count: int, prepare: Callable[[], object], niceness: int = 0) -> None:
        self._count = count
        self._prepare = prepare
        self._niceness = niceness
        self._idle: queue.LifoQueue[Child] = queue.LifoQueue()
        self._started: set[Child] = set()
        self._prepared: set[Child] = set()
        self._closed = threading.Event()
        for _ in range(count):
            threading.Thread(target=self._keep_one_alive, daemon=True).start()

    @property
    def ready(self) -> bool:
        return bool(self._prepared)

    def wait_until_prepared(self) -> None:
        while len(self._prepared) < self._count:
            time.sleep(0.02)

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run a function in the next child that is free."""
        while not (child := self._take(timeout=_WATCH_SECONDS)):
            self._refuse_if_closed()
        try:
            return child.call(function, *arguments)
        finally:
            self._idle.put(child)

    def call_now(
        self, function: Callable[..., Result], *arguments: object, watch: Watch | None = None
    ) -> Result:
        """Run a long function without waiting: if no child is free, in one started for it."""
        child = self._take(timeout=0) or self._start()
        try:
            return child.call(function, *arguments, watch=watch)
        finally:
            # Ending a process is the one sure way to give its memory back.
            if child in self._prepared and not child.is_bloated():
                self._idle.put(child)
            else:
                self._end(child)

    def close(self) -> None:
        self._closed.set()
        for child in list(self._started):
            self._end(child)

    def _take(self, timeout: float) -> Child | None:
        with suppress(queue.Empty):
            while not (child := self._idle.get(timeout=timeout)).alive:
                pass
            return child
        return None

    def _start(self) -> Child:
        self._refuse_if_closed()
        child = Child(self._niceness)
        self._started.add(child)
        return child

    def _end(self, child: Child) -> None:
        self._prepared.discard(child)
        self._started.discard(child)
        child.kill()

    def _refuse_if_closed(self) -> None:
        if self._closed.is_set():
            raise UnavailableError("The service is shutting down. Try again.")

    def _keep_one_alive(self) -> None:
        while not self._closed.is_set():
            try:
                self._tend(self._start())
            except Exception:
                if not self._closed.wait(1):
                    log.exception("a worker process could not be started")

    def _tend(self, child: Child) -> None:
        try:
            child.call(self._prepare)
            self._prepared.add(child)
            self._idle.put(child)
            child.process.wait()
        finally:
            self._end(child)


def serve(descriptor: int, niceness: int) -> None:
    """The life of a child."""
    os.nice(niceness)
    tune_allocation()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        while True:
            connection.send(_attempt(*connection.recv()))


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, object]:
    try:
        return function(*arguments), None
    except Exception as error:
        return None, explain(error) or CrashError(trace(error))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
