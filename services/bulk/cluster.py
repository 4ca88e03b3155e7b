"""Workers on a Dask cluster. They are sent the models, and need no database."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker

from services.bulk.places import public
from services.bulk.plan import Plan
from services.bulk.workers import Result, Workers
from services.errors import ConflictError, UnavailableError

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600


class _Delivery(WorkerPlugin):
    """Puts the tables on every worker's disk, also on one that joins or restarts later."""

    def __init__(self, plan: Plan) -> None:
        self.name = f"termsift-{uuid.uuid4().hex}"
        self._release = version("termsift")
        self._tables = {kind: model.tables.read_bytes() for kind, model in plan.models.items()}

    def setup(self, worker: Worker) -> None:
        if version("termsift") != self._release:
            raise ConflictError(f"Install termsift {self._release} on every worker.")
        folder = Path(worker.local_directory, self.name)
        folder.mkdir(exist_ok=True)
        for kind, content in self._tables.items():
            (folder / kind).write_bytes(content)

    def teardown(self, worker: Worker) -> None:
        shutil.rmtree(Path(worker.local_directory, self.name), ignore_errors=True)


class _ClusterWorkers:
    def __init__(self, client: Client, cleanup: ExitStack) -> None:
        self._client, self._cleanup = client, cleanup
        self._executor = client.get_executor(pure=False)

    def load(self, plan: Plan) -> None:
        delivery = _Delivery(plan)
        self._plan, self._delivery = plan, delivery.name
        self._cleanup.callback(self._unload)
        self._client.register_plugin(delivery)

    def _unload(self) -> None:
        self._executor.shutdown(wait=False)
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._delivery)

    def count(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        # In one callable, the rows of a shard are not searched one by one for Dask's futures.
        work = partial(_call_on_worker, self._delivery, self._plan, function, *arguments)
        future: Future[Result] = self._executor.submit(work)
        return future

    def wait(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except KilledWorker:
            raise UnavailableError(
                "Several workers died on one shard, perhaps for lack of memory. Give them more."
            ) from None
        except (CancelledError, OSError) as error:
            if self._client.status == "running":
                raise
            raise UnavailableError("The Dask scheduler is gone. Run again to resume.") from error


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UnavailableError(
            f"No Dask scheduler answers at {public(address)}. Give one like tcp://HOST:8786."
        ) from None
    with client, ExitStack() as cleanup:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise UnavailableError("The Dask cluster has no workers. Start some.") from None
        yield _ClusterWorkers(client, cleanup)


def _call_on_worker(
    delivery: str, plan: Plan, function: Callable[..., Any], *arguments: Any
) -> Any:
    folder = Path(get_worker().local_directory, delivery)
    models = {kind: model._replace(tables=folder / kind) for kind, model in plan.models.items()}
    return function(replace(plan, models=models), *arguments)
