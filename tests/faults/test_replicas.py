"""Processes that share one PostgreSQL and no disk."""

import time
from contextlib import ExitStack

import pytest

from services.config import Config
from services.jobs.ledger import find_job
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.store import open_store
from tests.support.jobs import held_up_training
from tests.support.scoring import LARGE, SMALL, score
from tests.support.server import Server, eventually

REACH_SECONDS = 2


@pytest.fixture(scope="module")
def replicas(postgres, tmp_path_factory):
    """Started together on an empty database, so that they race to migrate it."""
    settings = {"database_url": postgres.new_database(), "workers": 1, "api_key": "admin"}
    servers = [Server(data_dir=tmp_path_factory.mktemp("replica"), **settings) for _ in range(2)]
    with ExitStack() as stack:
        for server in servers:
            stack.callback(server.launch().stop)
        yield [server.wait_until_ready() for server in servers]


def test_changes_reach_the_other_replica(replicas, with_filter):
    one, other = replicas
    with_filter(one)
    key = one.command("keys", "create", "shop").stdout.strip()

    def soon(body=SMALL):
        time.sleep(REACH_SECONDS)
        headers = {"Authorization": f"Bearer {key}"}
        return other.api.post("/v1/filters/shop/score", json=body, headers=headers)

    assert soon(LARGE).json() == score(one.api, LARGE).json()
    one.api.result("/v1/filters/shop/train", {"seed": 1})
    assert soon().json()["version"] == 2
    one.api.ok("PUT", "/v1/filters/shop/active", json={"version": 1})
    assert soon().json()["version"] == 1
    one.api.ok("DELETE", "/v1/filters/shop")
    assert soon().status_code == 404
    one.command("keys", "revoke", "shop")
    assert soon().status_code == 401


def test_a_worker_takes_over_the_job_of_a_dead_server(
    postgres, start_server, with_filter, tmp_path
):
    url = postgres.new_database()
    doomed = with_filter(start_server(database_url=url))
    with held_up_training(doomed) as job:
        worker = start_server("worker", database_url=url, data_dir=tmp_path / "worker")
        doomed.process.kill()
        doomed.process.wait()
    store = open_store(Config(**worker.settings))
    eventually(lambda: find_job(store, job).finished, seconds=60)
    assert find_job(store, job).result["version"] == 2
    assert sorted(find_versions(store, kind_named("filter"), "shop").ids) == [1, 2]
