import gzip
import resource
import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.server import Server

LIMITS = {
    "max_topics": 8,
    "max_tasks": 2,
    "max_classes": 3,
    "max_upload_mb": 50,
    "max_answer_mb": 20,
}
SPARE_MEMORY = 1 << 30


@pytest.fixture(scope="module")
def server(tmp_path_factory, tickets):
    """Default limits where a test can reach them, and a cap on each process's memory."""
    with Server(data_dir=tmp_path_factory.mktemp("limits"), workers=1, **LIMITS) as server:
        server.api.upload("shop", tickets)
        server.api.result("/v1/filters/shop/train", {"dataset": "shop"})
        for process in (psutil.Process(server.process.pid), *server.children()):
            if sys.platform == "linux":
                with suppress(psutil.NoSuchProcess, ProcessLookupError):
                    cap = process.memory_info().data + SPARE_MEMORY
                    process.rlimit(resource.RLIMIT_DATA, (cap, cap))
        server.api.timeout = 60
        yield server


def assert_refused(response, setting):
    assert response.status_code == 413, response.text
    assert f"TERMSIFT_{setting}" in response.json()["detail"]


@pytest.mark.parametrize("route", ["/v1/datasets/d/documents", "/v1/filters/shop/score"])
def test_what_people_really_bring_fits_and_more_is_refused(server, route):
    def post(texts):
        return server.api.post(route, json={"documents": [{"text": text} for text in texts]})

    assert post(["wheat " * 1_000_000]).status_code == 200
    assert post(["wheat"] * 10_000).status_code == 200
    assert_refused(post(["w" * 10_000_001]), "MAX_TEXT_CHARACTERS")
    assert_refused(post([""] * 50_001), "MAX_BATCH")
    endless = (bytes(1 << 20) for _ in range(70))
    assert_refused(server.api.post(route, content=endless), "MAX_REQUEST_MB")


def test_an_answer_has_a_limit_too(server):
    def explain(count):
        documents = [{"id": n, "text": "I was charged twice for my order"} for n in range(count)]
        body = {"documents": documents, "top_k": 8, "explain": True}
        return server.api.post("/v1/filters/shop/score", json=body)

    results = explain(2500).json()["results"]
    assert [result.pop("id") for result in results] == list(map(str, range(2500)))
    assert results == results[:1] * 2500
    assert_refused(explain(50_000), "MAX_ANSWER_MB")


@pytest.mark.parametrize("route", ["/v1/datasets/d/files", "/v1/filters/shop/score"])
def test_a_declared_size_is_refused_before_the_body_is_sent(server, route):
    address = urlsplit(server.url)
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**11}\r\n\r\n"
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_only_a_multipart_upload_may_be_larger_than_a_request(start_server):
    api = start_server(max_request_mb=1).api
    table = b"text\n" + b"wheat " * 400_000
    assert api.post("/v1/datasets/d/files", files={"file": table}).status_code == 200
    assert api.post("/v1/datasets/d/files", content=table).status_code == 413


def test_an_upload_counts_after_decompression(server):
    packed = gzip.compress(b"wheat\n" * 200_000) * 2000
    assert server.api.post("/v1/datasets/d/files", files={"file": packed}).status_code == 413


@pytest.mark.parametrize(
    ("setting", "labels"),
    [
        ("MAX_TOPICS", lambda number: {"topics": [number]}),
        ("MAX_TASKS", lambda number: {"labels": {number: "a"}}),
        ("MAX_CLASSES", lambda number: {"labels": {"task": number}}),
        ("MAX_NESTING", lambda number: {"extra": nested(40)}),
    ],
)
def test_too_many_labels_store_nothing(server, name, setting, labels):
    documents = [{"text": "wheat"} | labels(number) for number in range(9)]
    path = f"/v1/datasets/{name}"
    assert_refused(server.api.post(f"{path}/documents", json={"documents": documents}), setting)
    assert server.api.get(path).status_code == 404


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def test_training_settings_have_bounds(server):
    response = server.api.post("/v1/filters/shop/train", json={"rounds": 10**9})
    assert (response.status_code, response.json()["detail"][:7]) == (422, "rounds:")
