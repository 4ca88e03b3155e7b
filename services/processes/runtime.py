"""The processes and threads of a running service."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from services.jobs.runner import JobRunner
from services.models.kind import all_kinds
from services.processes.children import Children
from services.processes.housekeeping import sweep
from services.processes.logs import log
from services.scoring.pool import ScoringPool
from services.scoring.warming import warm_scoring, warm_training
from services.store import Store

_BACKGROUND_NICENESS = 10
_SWEEP_SECONDS = 30


@dataclass(frozen=True)
class Runtime:
    store: Store
    scoring: ScoringPool
    jobs: JobRunner
    background: Children
    """For work that would stall scoring if it ran in the server's own process."""
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when the server is told to stop, so that nobody goes on waiting for a job."""


@contextmanager
def serving(store: Store) -> Iterator[Runtime]:
    """Everything that the API needs. Scoring is warm; a job that comes early has a cold start."""
    config = store.config
    with ExitStack() as stack:
        workers = Children(config.workers, warm_scoring if config.warm_up else _import_kinds)
        stack.callback(workers.close)
        jobs, background = stack.enter_context(working(store))
        if config.warm_up:
            warm_scoring()
        workers.wait_until_prepared()
        yield Runtime(store, ScoringPool(store, workers), jobs, background)


@contextmanager
def working(store: Store) -> Iterator[tuple[JobRunner, Children]]:
    """Running jobs, and sweeping now and then."""
    prepare = warm_training if store.config.warm_up else _import_kinds
    background = Children(1, prepare, _BACKGROUND_NICENESS)
    jobs = JobRunner(store, background)
    stopped = threading.Event()
    try:
        jobs.start()
        threading.Thread(target=_keep_sweeping, args=(store, stopped), daemon=True).start()
        yield jobs, background
    finally:
        stopped.set()
        jobs.stop()


def _import_kinds() -> None:
    all_kinds()


def _keep_sweeping(store: Store, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            sweep(store)
        except Exception:
            log.warning("sweeping failed, and will be tried again", exc_info=True)
        stopped.wait(_SWEEP_SECONDS)
