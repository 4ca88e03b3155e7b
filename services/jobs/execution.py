"""One attempt at a job, inside a child process."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import DBAPIError

from models_store import jobs
from services.artifact import Progress
from services.choosing.selecting import selection_task
from services.datasets.imports import import_task
from services.jobs.ledger import Run
from services.models.evaluation import evaluation_task
from services.models.training import training_task
from services.store import Store

_TASKS: dict[str, Callable[..., None]] = {
    "train": training_task,
    "evaluate": evaluation_task,
    "import": import_task,
    "select": selection_task,
}
_REPORT_SECONDS = 0.3


def execute(store: Store, job_id: str) -> None:
    with store.database.writing() as connection:
        if not jobs.change_job(connection, job_id, state="running", started_at=time.time()):
            return
        job = jobs.find_job(connection, job_id)
        arguments = jobs.read_arguments(connection, job_id)
    assert job
    with _reporting(store, job_id) as progress:
        _TASKS[job.task](store, Run(progress, job.created_at, job_id), **arguments)


@contextmanager
def _reporting(store: Store, job_id: str) -> Iterator[Progress]:
    """Progress is written by a thread of its own, so that the work never waits for the store."""
    latest = 0.0
    done = threading.Event()

    def note(share: float) -> None:
        nonlocal latest
        latest = max(latest, min(float(share), 1.0))

    def write() -> None:
        written = 0.0
        while not done.wait(_REPORT_SECONDS):
            if latest > written:
                written = latest
                with suppress(DBAPIError), store.database.writing() as connection:
                    jobs.change_job(connection, job_id, progress=round(written, 3))

    threading.Thread(target=write, daemon=True).start()
    try:
        yield note
    finally:
        done.set()
