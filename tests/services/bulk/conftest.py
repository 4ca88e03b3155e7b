import io
import json
from contextlib import closing

import pytest

from services.bulk import run, shards
from services.bulk.options import InputOptions, Selection
from services.bulk.plan import Plan
from services.bulk.sources import find_sources
from services.bulk.stored import stored_models
from services.bulk.workers import LocalWorkers
from services.config import Config
from services.models.kind import kind_named
from services.store import open_store

KINDS = ["filter", "language-model", "classifier"]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    store = open_store(Config(data_dir=tmp_path_factory.mktemp("sift") / "data"))
    for kind in KINDS:
        kind_named(kind).install_demo(store)
    with stored_models(store, dict.fromkeys(KINDS, "demo")) as models:
        yield models


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 2000)


@pytest.fixture
def make_plan(models):
    def make(kinds=("filter",), reading=None, **selection):
        chosen = {kind: models[kind] for kind in kinds}
        return Plan(chosen, Selection(**selection), InputOptions(**reading or {}), 10_000)

    return make


@pytest.fixture
def sift(make_plan):
    """Sift in this process: into the folder `into`, or else into the `rows` of the summary."""

    def sift_here(*inputs, into=None, plan=None, **options):
        plan = plan or make_plan(**options)
        streams = run.Streams(io.BytesIO(), io.BytesIO())
        sources = find_sources(map(str, inputs))
        with closing(LocalWorkers(1)) as workers:
            summary = run.sift(plan, sources, str(into) if into else streams, workers)
        summary.output = streams.kept.getvalue()
        summary.rows, summary.rejects = (
            list(map(json.loads, stream.getvalue().splitlines())) for stream in streams
        )
        return summary

    return sift_here


@pytest.fixture
def rows(tickets):
    return [{"id": ticket["id"], "text": ticket["text"]} for ticket in tickets]


@pytest.fixture
def corpus(tmp_path, rows):
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
