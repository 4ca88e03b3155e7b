"""Real processes, of which one is killed in the middle of a run."""

import os
import signal
from contextlib import closing
from itertools import count
from pathlib import Path

import psutil
import pytest

from services.bulk import run
from services.bulk.sources import find_sources
from services.bulk.workers import LocalWorkers, start_workers


def shard_files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"}


def sift_and_kill(plan, corpus, folder, workers, process_id):
    finished = count()

    def kill_after_the_second_shard(share):
        if next(finished) == 1:
            os.kill(process_id, signal.SIGKILL)

    run.sift(plan, find_sources([str(corpus)]), str(folder), workers, kill_after_the_second_shard)
    assert next(finished) > 10


def die_once(plan, marker):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()


def test_the_task_of_a_killed_child_is_done_again(make_plan, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[3])
    monkeypatch.setenv("PYTHONPATH", ".")
    with closing(LocalWorkers(2)) as workers:
        workers.load(make_plan())
        assert workers.submit(die_once, tmp_path / "died").result() != os.getpid()


def test_a_killed_child_changes_nothing(sift, make_plan, corpus, tmp_path):
    plan = make_plan()
    others = set(psutil.Process().children())
    with closing(LocalWorkers(3)) as workers:
        workers.load(plan)
        workers.submit(str).result()
        children = set(psutil.Process().children()) - others
        sift_and_kill(plan, corpus, tmp_path / "three", workers, next(iter(children)).pid)
    sift(corpus, into=tmp_path / "one")
    assert shard_files(tmp_path / "three") == shard_files(tmp_path / "one")


def test_a_cluster_that_loses_a_worker_writes_the_same_files(sift, make_plan, corpus, tmp_path):
    distributed = pytest.importorskip("distributed")
    plan = make_plan(kinds=["filter", "classifier"], drop_topic=["bug"])
    sources = find_sources([str(corpus)])
    shape = {"n_workers": 2, "threads_per_worker": 1, "local_directory": str(tmp_path / "dask")}
    with (
        distributed.LocalCluster(
            host="127.0.0.1", dashboard_address="127.0.0.1:0", **shape
        ) as dask,
        start_workers(plan.models, sources, None, dask.scheduler_address) as workers,
    ):
        sift_and_kill(plan, corpus, tmp_path / "cluster", workers, dask.workers[0].pid)
    sift(corpus, into=tmp_path / "one", plan=plan)
    assert shard_files(tmp_path / "cluster") == shard_files(tmp_path / "one")
