import signal
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import islice

import psutil
import pytest

from models_store.revisions import revising
from services.config import Config
from services.store import open_store
from tests.support.scoring import LARGE, SMALL, score
from tests.support.server import eventually


@pytest.fixture
def server(start_server, store_settings, with_filter):
    return with_filter(start_server(queue_requests=4, **store_settings))


def waiting(server):
    """The requests that the server holds, apart from the one that asks."""
    lines = server.api.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith("termsift_queue")) - 1


def test_a_killed_worker_is_replaced_and_its_request_retried(server):
    (worker,) = server.scoring_workers()
    worker.suspend()
    with ThreadPoolExecutor() as threads:
        request = threads.submit(score, server.api, LARGE)
        eventually(lambda: waiting(server))
        worker.kill()
        eventually(lambda: server.api.get("/health/ready").status_code == 503 or request.done())
        assert not request.done(), "readiness should have failed while there was no worker"
        assert request.result().status_code == 200
    assert server.api.get("/health/ready").status_code == 200


def test_overload_is_refused_while_the_health_routes_answer(server):
    (worker,) = server.scoring_workers()
    worker.suspend()
    with ThreadPoolExecutor(12) as threads:
        responses = as_completed([threads.submit(score, server.api, LARGE) for _ in range(12)])
        try:
            refused = [request.result() for request in islice(responses, 8)]
            assert server.api.get("/health/live").status_code == 200
        finally:
            worker.resume()
        assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(503, "1")}
        assert [request.result().status_code for request in responses] == [200] * 4


def test_sigterm_finishes_the_requests_in_flight(server):
    (worker,) = server.scoring_workers()
    children = server.children()
    worker.suspend()
    with ThreadPoolExecutor() as threads:
        request = threads.submit(score, server.api, LARGE)
        try:
            eventually(lambda: waiting(server))
            server.process.send_signal(signal.SIGTERM)
            eventually(lambda: not listening(psutil.Process(server.process.pid)))
        finally:
            worker.resume()
        assert len(request.result().json()["results"]) == len(LARGE["documents"])
    assert server.process.wait(60) == 0
    assert not any(child.is_running() for child in children)


def connections(process):
    with suppress(psutil.NoSuchProcess):  # A child that was started for one job ends with it.
        return process.net_connections()
    return []


def listening(process):
    return [each for each in connections(process) if each.status == psutil.CONN_LISTEN]


def test_it_opens_one_port_and_calls_nothing_outside(server):
    processes = [psutil.Process(server.process.pid), *server.children()]
    assert [len(listening(process)) for process in processes] == [1] + [0] * (len(processes) - 1)
    peers = [each.raddr for process in processes for each in connections(process)]
    assert {peer.ip for peer in peers if peer} <= {"127.0.0.1"}


def test_a_lost_or_damaged_table_cache_is_rebuilt(server):
    expected = [score(server.api, body).json() for body in (SMALL, LARGE)]
    harms = [
        lambda path: path.write_bytes(path.read_bytes()[:-4000] + b"\xff" * 4000),
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        lambda path: path.write_bytes(b""),
        lambda path: path.unlink(),
    ]
    for harm in harms:
        (path,) = (server.settings["data_dir"] / "cache").glob("*.tables")
        harm(path)
        assert [score(server.api, body).json() for body in (SMALL, LARGE)] == expected
    server.scoring_workers()[0].kill()
    assert score(server.api, LARGE).json() == expected[1]


def test_writers_that_wait_for_their_dataset_hold_up_no_other_route(start_server, store_settings):
    server = start_server(**store_settings)
    database = open_store(Config(**server.settings)).database
    with ThreadPoolExecutor(50) as threads:
        with revising(database, "dataset", "busy"):
            writes = [
                threads.submit(server.api.upload, "busy", [{"text": str(n)}]) for n in range(50)
            ]
            eventually(lambda: waiting(server) == 50)
            assert server.api.upload("free", [{"text": "not held up"}])["total"] == 1
        assert max(write.result()["total"] for write in writes) == 50


def test_a_long_import_holds_up_neither_writes_nor_scoring(server):
    api = server.api
    file = "text,topics\n" + "".join(f"story {row},t{row % 9}\n" for row in range(120_000))
    job = api.ok("POST", "/v1/datasets/large/files?background=true", files={"file": file})
    progress = set()
    while job["state"] in ("queued", "running"):
        api.upload("other", [{"text": f"note {len(progress)}"}])
        assert score(api).status_code == api.get("/health/ready").status_code == 200
        job = api.ok("GET", f"/v1/jobs/{job['id']}", params={"wait": 0.05})
        progress.add(job["progress"])
    assert job["result"]["added"] == 120_000
    assert progress - {0, 1}, "no call got through while the import was under way"
