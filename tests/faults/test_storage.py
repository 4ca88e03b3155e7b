import secrets
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.jobs import held_up_training
from tests.support.postgres import Postgres
from tests.support.scoring import LARGE, score
from tests.support.server import eventually, run_command


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=64m,mode=777", "none", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("mounting a small disk needs root")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def cluster(postgres):
    """A PostgreSQL that may be harmed, unlike the one that the tests share."""
    with Postgres() as cluster:
        yield cluster


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_full_disk_refuses_writes_and_loses_nothing(
    small_disk, start_server, with_filter, database, request
):
    settings = {"data_dir": small_disk / "data"}
    if database == "postgresql":
        settings["database_url"] = request.getfixturevalue("cluster").new_database(small_disk)
    server = with_filter(start_server(**settings))
    api, before = server.api, score(server.api, LARGE).json()
    body = {"documents": [{"text": secrets.token_hex(50_000)} for _ in range(30)]}
    filler = small_disk / "filler"
    with suppress(OSError):
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).total))

    refusal = api.post("/v1/datasets/more/documents", json=body)
    assert refusal.status_code == 507
    assert "disk is full" in refusal.json()["detail"]
    training = api.post("/v1/filters/shop/train", params={"wait": 5})
    assert training.status_code in (200, 202, 507)
    assert score(api, LARGE).json() == before

    filler.unlink()
    assert api.get("/v1/datasets/more").status_code == 404
    assert api.ok("POST", "/v1/datasets/more/documents", json=body)["total"] == 30
    assert api.result("/v1/filters/shop/train")["active"]
    assert score(api, LARGE).json()["results"] == before["results"]


def test_it_rides_out_a_restart_of_the_database(cluster, start_server, with_filter):
    server = with_filter(start_server(database_url=cluster.new_database()))
    api = server.api
    with held_up_training(server) as job:
        cluster.stop()
        for response in (api.get("/health/ready"), api.get("/v1/datasets")):
            assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert api.get("/health/live").status_code == 200
        cluster.start()
    eventually(lambda: api.get("/health/ready").is_success)
    assert api.ok("GET", f"/v1/jobs/{job}", params={"wait": 600})["result"]["version"] == 2
    assert api.result("/v1/filters/shop/train")["version"] == 3
    assert score(api).json()["version"] == 3
    assert cluster.PASSWORD not in server.log


def test_a_backup_of_a_live_store_restores(
    start_server, store_settings, with_filter, tmp_path, postgres
):
    server = with_filter(start_server(**store_settings))
    backup, stopped = tmp_path / "backup.db", threading.Event()

    def keep_writing():
        while not stopped.wait(0.02):
            server.api.upload("live", [{"text": secrets.token_hex()} for _ in range(10)])

    with ThreadPoolExecutor() as threads:
        threads.submit(keep_writing)
        try:
            server.command("backup", backup)
        finally:
            stopped.set()
    assert "exists" in server.command("backup", backup, check=False).stderr
    assert "not empty" in server.command("restore", backup, check=False).stderr

    # Into the other sort of database, which is also how a store moves.
    url = None if store_settings["database_url"] else postgres.new_database()
    elsewhere = {"data_dir": tmp_path / "elsewhere", "database_url": url}
    run_command("restore", backup, **elsewhere)
    api = start_server(**elsewhere).api
    assert score(api).json() == score(server.api).json()
    listed = api.ok("GET", "/v1/datasets/live/documents", params={"limit": 10_000})["documents"]
    assert len(listed) == api.ok("GET", "/v1/datasets/live")["documents"]
    assert len(listed) % 10 == 0
    assert api.result("/v1/filters/shop/train")["version"] == 2
