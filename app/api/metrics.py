"""What Prometheus can ask this process."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import DBAPIError

from services.jobs.ledger import State, count_jobs
from services.scoring.answers import Answer
from services.store import Store

_LATENCY_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self, store: Store) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Jobs(store))
        self.queue_depth = Gauge(
            "termsift_queue_depth", "Requests that wait or are being answered.", registry=registry
        )
        requests = Counter(
            "termsift_requests", "Requests.", ["method", "route", "status"], registry=registry
        )
        latency = Histogram(
            "termsift_request_seconds",
            "Time to answer.",
            ["method", "route"],
            buckets=_LATENCY_BUCKETS,
            registry=registry,
        )
        scored = Counter(
            "termsift_documents_scored", "Inputs scored.", ["kind", "model"], registry=registry
        )
        accepted = Counter(
            "termsift_documents_accepted",
            "Documents that a filter found relevant to some topic.",
            ["kind", "model"],
            registry=registry,
        )
        # Finding a series by its labels costs more than counting in it.
        self._requests = lru_cache(1024)(requests.labels)
        self._latency = lru_cache(1024)(latency.labels)
        self._scored = lru_cache(1024)(scored.labels)
        self._accepted = lru_cache(1024)(accepted.labels)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._latency(method, route).observe(seconds)

    def count_answer(self, kind: str, name: str, answer: Answer) -> None:
        self._scored(kind, name).inc(answer.inputs)
        if answer.accepted is not None:
            self._accepted(kind, name).inc(answer.accepted)


class _Jobs(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(DBAPIError):  # The other metrics matter most while the database is down.
            counts = count_jobs(self._store)
            jobs = GaugeMetricFamily("termsift_jobs", "Jobs in the store.", labels=["state"])
            for state in get_args(State):
                jobs.add_metric([state], counts.get(state, 0))
            yield jobs
