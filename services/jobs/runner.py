"""Running jobs through DBOS, which no other module knows of.

The jobs table is the truth, and DBOS decides which process runs what. Each runner holds a lock
for as long as it lives, so the others can tell when its jobs need taking over.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID

from models_store import jobs
from models_store.database import LockHeldError
from models_store.tables import new_id
from services.errors import UnavailableError
from services.failures import explain
from services.jobs.execution import execute
from services.jobs.ledger import Job, fail_job, find_job
from services.processes.children import Children
from services.processes.logs import fields, log
from services.store import Store

_QUEUE = "jobs"
_ATTEMPTS = 8
_PATROL_SECONDS = 2.0


class _EndedError(Exception):
    """The job was cancelled, or another runner has finished it."""


class JobRunner:
    """One to a process."""

    def __init__(self, store: Store, children: Children) -> None:
        self._store = store
        self._children = children
        self._id = new_id()
        self._stopped = threading.Event()
        self._holds_lock = threading.Event()
        self._launched = threading.Event()
        self._patrolled_at = 0.0
        self._patrol = threading.Thread(target=self._keep_patrolling, daemon=True)

        @DBOS.workflow(name="job", max_recovery_attempts=_ATTEMPTS)
        def workflow(job_id: str) -> None:
            self._run(job_id)

        self._workflow = workflow

    @property
    def ready(self) -> bool:
        return time.monotonic() - self._patrolled_at < 10 * _PATROL_SECONDS

    def start(self) -> None:
        self._patrol.start()
        self._holds_lock.wait()
        DBOS(config=self._dbos_config())
        with self._store.database.locked("schema"):
            DBOS.launch()
            DBOS.register_queue(
                _QUEUE,
                worker_concurrency=self._store.config.job_slots,
                partition_concurrency=1,  # The jobs of one model run in the order asked for.
                polling_interval_sec=0.25,
            )
        self._patrolled_at = time.monotonic()
        self._launched.set()

    def stop(self) -> None:
        """Leave running jobs for the next runner to take over."""
        self._stopped.set()
        self._children.close()
        if self._launched.is_set():
            self._patrol.join()
            DBOS.destroy(destroy_registry=True)

    def start_now(self, job: Job) -> None:
        """Start a recorded job without waiting for the patrol to find it."""
        self._enqueue(job.id, job.subject)
        DBOS.wake_queue(_QUEUE)

    def _enqueue(self, job_id: str, subject: str) -> None:
        with SetWorkflowID(job_id), SetEnqueueOptions(queue_partition_key=subject):
            DBOS.enqueue_workflow(_QUEUE, self._workflow, job_id)

    def _run(self, job_id: str) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._children.call_now(
                    execute, self._store, job_id, watch=lambda: self._watch(job_id)
                )
            except _EndedError:
                pass
            except Exception as error:
                if isinstance(explain(error), UnavailableError) and attempt < _ATTEMPTS:
                    log.warning("job interrupted", extra=fields(job=job_id, attempt=attempt))
                    if self._stopped.wait(0.25 * 2**attempt):
                        raise SystemExit from None  # Unlike an error, DBOS does not record this.
                    continue
                self._fail(job_id, error)
            return

    def _watch(self, job_id: str) -> None:
        job = find_job(self._store, job_id)
        if job.finished and job.state != "succeeded":
            raise _EndedError

    def _fail(self, job_id: str, error: Exception) -> None:
        known = explain(error)
        if known is None:
            log.error("job crashed", exc_info=error, extra=fields(job=job_id))
        fail_job(self._store, job_id, str(known or f"Internal error; see job {job_id} in the log."))

    def _keep_patrolling(self) -> None:
        while not self._stopped.is_set():
            try:
                with self._store.database.locked(f"runner/{self._id}") as locked:
                    self._holds_lock.set()
                    self._launched.wait()
                    while not self._stopped.is_set():
                        locked.ping()  # A restart of PostgreSQL takes the lock away.
                        self._rescue_jobs()
                        self._patrolled_at = time.monotonic()
                        self._stopped.wait(_PATROL_SECONDS)
            except Exception:
                log.warning("the job queue cannot be reached", exc_info=True)
                self._stopped.wait(_PATROL_SECONDS)

    def _rescue_jobs(self) -> None:
        """Queue what was recorded but never queued, and take over from dead runners."""
        with self._store.database.reading() as connection:
            unfinished = jobs.unfinished_jobs(connection)
        for workflow in DBOS.list_workflows(status="PENDING", load_input=False, load_output=False):
            if workflow.executor_id and workflow.executor_id != self._id:
                lock = self._store.database.locked(f"runner/{workflow.executor_id}", wait=False)
                with suppress(LockHeldError), lock:
                    DBOS.recover_workflows([workflow.executor_id])
        if not unfinished:
            return
        workflows = DBOS.list_workflows(
            workflow_ids=list(unfinished), load_input=False, load_output=False
        )
        statuses = {workflow.workflow_id: workflow.status for workflow in workflows}
        for job_id, subject in unfinished.items():
            if job_id not in statuses:
                self._enqueue(job_id, subject)
            elif statuses[job_id] not in ("ENQUEUED", "PENDING"):
                fail_job(self._store, job_id, "The job was interrupted too often. Start it again.")

    def _dbos_config(self) -> DBOSConfig:
        url = self._store.database.engine.url
        if file := self._store.database.file:
            queue_file = Path(f"{file}-queue")
            queue_file.touch(mode=0o600)
            url = url.set(database=str(queue_file))
        return {
            "name": "termsift",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": "1",  # DBOS recovers a job only under the same version.
            "executor_id": self._id,
            "log_level": "ERROR",
            "sys_db_pool_size": 5,
            "use_listen_notify": False,
        }
