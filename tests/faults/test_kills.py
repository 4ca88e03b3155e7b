"""SIGKILL at random moments. `--kills N` sets how many on each database."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import psutil

from tests.support.postgres import free_port
from tests.support.scoring import LARGE, SMALL, score
from tests.support.server import eventually

BATCH = 30
BULKY_TEXT = "grain " * 60_000  # A batch of these takes more than one transaction.
KILLS_BEFORE_A_PAUSE = 4  # A job that is killed every time it starts is rightly given up.


class Traffic:
    """Writes, trainings and scoring, with a record of what the server acknowledged."""

    def __init__(self, server):
        self.server = server
        self.stopped = threading.Event()
        self.batches, self.jobs, self.answers = set(), [], {}
        self._numbers = count()

    def repeat(self, action, pause):
        while not self.stopped.wait(pause):
            with suppress(httpx.TransportError):
                action()

    def write(self):
        batch = next(self._numbers)
        rows = [{"id": f"{batch}/{row}", "text": "wheat"} for row in range(BATCH)]
        if self._accepted(
            self.server.api.post("/v1/datasets/log/documents", json={"documents": rows})
        ):
            self.batches.add(str(batch))

    def import_file(self):
        version = next(self._numbers)
        rows = ({"id": row, "text": BULKY_TEXT, "topics": [version]} for row in range(BATCH))
        file = "\n".join(map(json.dumps, rows))
        self._start("/v1/datasets/bulk/files?background=true", files={"file": file})

    def train(self):
        self._start("/v1/filters/shop/train")

    def score(self):
        response = score(self.server.api, random.choice([SMALL, LARGE]))
        if self._accepted(response):
            self.answers[response.json()["version"]] = response.json()["results"][0]

    def _start(self, path, **options):
        response = self.server.api.post(path, **options)
        if self._accepted(response):
            self.jobs.append(response.json()["id"])
            self.server.api.get(response.headers["location"], params={"wait": 60})

    def _accepted(self, response):
        assert response.is_success or response.status_code == 503, response.text
        return response.is_success


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_one(server, victim, chance):
    if victim == "server":
        children = server.children()
        server.process.kill()
        server.process.wait()
        eventually(lambda: all(map(is_gone, children)), seconds=60)
        server.launch().wait_until_ready()
    else:
        find = server.scoring_workers if victim == "scoring worker" else server.job_children
        with suppress(psutil.NoSuchProcess):
            chance.choice(eventually(find)).kill()


def everything(api, path, things):
    found, cursor = [], ""
    while cursor is not None:
        page = api.ok("GET", path, params={"limit": 10_000, "cursor": cursor})
        found, cursor = found + page[things], page["next_cursor"]
    return found


def await_jobs(api):
    for job in everything(api, "/v1/jobs", "jobs"):
        if job["state"] != "succeeded":
            ended = api.ok("GET", f"/v1/jobs/{job['id']}", params={"wait": 600})
            assert ended["state"] == "succeeded", ended


def assert_imports_are_whole(api):
    response = api.get("/v1/datasets/bulk/documents")
    if response.status_code != 404:
        documents = response.json()["documents"]
        assert list(Counter(document["topics"][0] for document in documents).values()) == [BATCH]


def test_nothing_is_lost_or_half_done(start_server, store_settings, with_filter, request):
    server = with_filter(start_server(port=free_port(), **store_settings))
    expected = score(server.api).json()["results"][0]
    traffic, chance = Traffic(server), random.Random(0)
    pauses = {traffic.write: 0.1, traffic.import_file: 1, traffic.train: 0.3, traffic.score: 0.05}
    with ThreadPoolExecutor(len(pauses)) as threads:
        callers = [threads.submit(traffic.repeat, *each) for each in pauses.items()]
        try:
            for kill in range(request.config.getoption("kills")):
                time.sleep(chance.uniform(0.1, 1.5))
                kill_one(server, ["job child", "scoring worker", "server"][kill % 3], chance)
                assert_imports_are_whole(server.api)
                if (kill + 1) % KILLS_BEFORE_A_PAUSE == 0:
                    await_jobs(server.api)
        finally:
            traffic.stopped.set()
    for caller in callers:
        caller.result()

    api = server.api
    await_jobs(api)
    assert_imports_are_whole(api)
    documents = everything(api, "/v1/datasets/log/documents", "documents")
    batches = Counter(document["id"].partition("/")[0] for document in documents)
    assert traffic.batches <= batches.keys()
    assert set(batches.values()) == {BATCH}
    jobs = everything(api, "/v1/jobs", "jobs")
    assert set(traffic.jobs) <= {job["id"] for job in jobs}
    published = sorted(job["result"]["version"] for job in jobs if job["task"] == "train")
    versions = [row["version"] for row in everything(api, "/v1/filters/shop/versions", "versions")]
    assert published == versions == list(range(1, len(versions) + 1))
    # Every training had the same data and seed, so a version that differs is not whole.
    assert all(answer == expected for answer in traffic.answers.values())
    for version in versions:
        assert score(api, SMALL | {"version": version}).json()["results"][0] == expected
    children = server.children()
    server.stop()
    eventually(lambda: all(map(is_gone, children)), seconds=60)
