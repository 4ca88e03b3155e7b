"""What Prometheus can ask this process."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from sqlalchemy.exc import DBAPIError

from services.jobs.ledger import State, count_jobs
from services.models.kind import AnyKind
from services.scoring.answers import Answer
from services.store import Store

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, float("inf"))

Labels = tuple[object, ...]


class _Latency:
    def __init__(self) -> None:
        self.counts = [0] * len(_SECONDS)
        self.seconds = 0.0


class Metrics(Collector):
    """Only the event loop counts, so plain numbers do: the client's own take a lock for each."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._requests: dict[Labels, int] = defaultdict(int)
        self._latencies: dict[tuple[str, str], _Latency] = defaultdict(_Latency)
        self._scored: dict[Labels, int] = defaultdict(int)
        self._accepted: dict[Labels, int] = defaultdict(int)
        self.registry = registry = CollectorRegistry()
        self.queue_depth = Gauge(
            "termsift_queue_depth", "Requests that wait or are being answered.", registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests[method, route, status] += 1
        latency = self._latencies[method, route]
        latency.counts[bisect_left(_SECONDS, seconds)] += 1
        latency.seconds += seconds

    def count_answer(self, kind: AnyKind, name: str, answer: Answer) -> None:
        self._scored[kind.name, name] += answer.inputs
        if kind.accepts:
            self._accepted[kind.name, name] += answer.accepted

    def collect(self) -> Iterator[Metric]:
        yield _counter("requests", "Requests.", ["method", "route", "status"], self._requests)
        yield _counter("documents_scored", "Inputs scored.", ["kind", "model"], self._scored)
        meaning = "Documents that a filter found relevant to some topic."
        yield _counter("documents_accepted", meaning, ["kind", "model"], self._accepted)
        histogram = HistogramMetricFamily(
            "termsift_request_seconds", "Time to answer.", labels=["method", "route"]
        )
        for labels, latency in self._latencies.copy().items():
            buckets = zip(map(floatToGoString, _SECONDS), accumulate(latency.counts), strict=True)
            histogram.add_metric(labels, list(buckets), latency.seconds)
        yield histogram
        with suppress(DBAPIError):  # The other metrics matter most while the database is down.
            counts = count_jobs(self._store)
            jobs = GaugeMetricFamily("termsift_jobs", "Jobs in the store.", labels=["state"])
            for state in get_args(State):
                jobs.add_metric([state], counts.get(state, 0))
            yield jobs


def _counter(name: str, meaning: str, labels: list[str], counts: Mapping[Labels, int]) -> Metric:
    counter = CounterMetricFamily(f"termsift_{name}", meaning, labels=labels)
    for values, count in dict(counts).items():  # A copy, since the event loop goes on counting.
        counter.add_metric([*map(str, values)], count)
    return counter
