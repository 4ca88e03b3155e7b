"""Each feature through HTTP and the commands, beside the same work done in this process."""

import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from benchmarks import http
from benchmarks.filtering.corpora import rows_of
from benchmarks.harness import as_corpus, median_seconds, print_table, read_rows
from benchmarks.service.rivalry import in_batches
from benchmarks.service.scale import write_lines
from services.artifact import ignore_progress
from services.config import Config
from services.documents import Document
from services.files.documents import DocumentFile
from services.files.export import write_documents
from services.files.options import DocumentOptions
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.scoring.cache import load_tables
from services.store import open_store
from tests.support.server import Server, run_command

SIZES = (5_000, 50_000)
SIFTED_CHARACTERS = 30_000_000


def scoring(data):
    """Texts a second: the bare scorer on one core, and the two interfaces on all."""
    reuters = partial(rows_of, data, "reuters")
    korean, cooking = partial(rows_of, data, "nsmc"), partial(rows_of, data, "cooking")
    medical = rows_of(data, "ohsumed", "test")
    books = [{"id": "book", "text": " ".join(row["text"] for row in medical[:1000])}]
    intents = read_rows(data / "multitask" / "hwu64" / "train.jsonl.gz")
    cases = [
        ("Filter, news", "filter", reuters("train"), reuters("test"), {}),
        ("Filter, news, `explain`", "filter", reuters("train"), reuters("test"), {"explain": True}),
        ("Filter, a text of 1 MB", "filter", reuters("train"), books, {}),
        ("Filter, short Korean", "filter", korean("train"), korean("test"), {}),
        ("Filter, titles, 736 topics", "filter", cooking("train"), cooking("test"), {}),
        ("Language model, news", "language-model", reuters("train"), reuters("test"), {}),
        ("Language model, short Korean", "language-model", korean("train"), korean("test"), {}),
        ("Classifier, short", "classifier", intents, cooking("test"), {}),
    ]
    header = ["Scoring", "Bare, one core", "HTTP, batches", "HTTP, singly", "`sift`"]
    with http.termsift() as server:
        print_table(header, (_score(server, *case) for case in cases))


def _score(server, title, kind_name, training, texts, options):
    kind, name = kind_named(kind_name), f"of-{len(training)}"
    path = f"/v1/{kind.path(name)}"
    if server.api.get(path).is_error:
        server.api.upload(name, training)
        server.api.result(f"{path}/train", {"dataset": name})
    size = min(256, len(texts))
    batches, singles = ([body | options for body in in_batches(texts, n)] for n in (size, 1))

    store = open_store(Config(**server.settings))
    version = find_versions(store, kind, name).pick(None)
    scorer = kind.load(load_tables(store, kind, version.id).tables)
    requests = list(map(kind.request.model_validate, batches))
    bare = median_seconds({"": lambda: deque(map(scorer.answer, requests), 0)}, repeats=3)[""]

    def over_http(bodies):
        url = f"{server.url}{path}/{kind.verb}"
        return http.requests_per_second({"": url}, bodies, seconds=2, repeats=1)[""]

    rates = [size * len(batches) / bare, size * over_http(batches), over_http(singles)]
    return [title, *rates, "" if options else _sift(server, kind_name, name, texts)]


def _sift(server, kind_name, name, texts):
    mean_length = sum(len(row["text"]) + 50 for row in texts) / len(texts)
    count = int(SIFTED_CHARACTERS / mean_length)
    with tempfile.TemporaryDirectory() as folder:
        path = write_lines(islice(cycle(texts), count), Path(folder, "texts.jsonl"))
        sift = partial(server.command, "sift", path, f"--{kind_name}", name, "-o", f"{folder}/out")
        return count / _seconds(sift)


def managing(data):
    """Seconds on Korean reviews, at two sizes. A command's time includes its start."""
    with tempfile.TemporaryDirectory() as folder, http.termsift() as server:
        rows = rows_of(data, "nsmc", "train")
        # A first, untimed round warms the process that runs the jobs.
        _, small, large = (dict(_manage(server, rows[:n], Path(folder))) for n in (500, *SIZES))
    header = [
        "Work",
        *(f"{way}, {size:,}" for size in SIZES for way in ("Bare", "HTTP", "Command")),
    ]
    print_table(header, ([work, *small[work], *large[work]] for work in small))


def _manage(server, rows, folder):
    api, name = server.api, str(len(rows))
    dataset, table = f"/v1/datasets/{name}", folder / f"{name}.csv"
    rows = [row | {"labels": {"tone": row["topics"][0]}} for row in rows]
    documents = list(map(Document.model_validate, rows))

    def timed(*calls):
        return [_seconds(call) if call else "" for call in (*calls, None, None)][:3]

    write = partial(write_documents, lambda: documents, "csv", table)
    yield "Post documents", timed(None, partial(api.upload, name, rows))
    yield (
        "Export CSV",
        timed(write, lambda: api.get(f"{dataset}/export?format=csv").raise_for_status()),
    )
    read = partial(list, DocumentFile(table, DocumentOptions(), max_bytes=sys.maxsize))
    upload = partial(api.ok, "POST", f"{dataset}-copy/files", files={"file": table.read_bytes()})
    yield "Import CSV", timed(read, upload)
    page = partial(api.ok, "GET", f"{dataset}/documents?topic=positive&cursor={len(rows) // 2}")
    yield "List a page", timed(None, page)
    corpus = as_corpus(rows)
    for kind in map(kind_named, ("filter", "language-model", "classifier")):
        list(kind.examples())  # This process has yet to load the kernels.
        bare = partial(kind.train, corpus, kind.settings(), None, ignore_progress)
        job = partial(api.result, f"/v1/{kind.path(name)}/train", {"dataset": name})
        command = partial(server.command, "train", kind.name, name, table)
        yield f"Train a {kind.name.replace('-', ' ')}", timed(bare, job, command)
    model = f"/v1/filters/{name}"
    job = partial(api.result, f"{model}/evaluate", {"dataset": name})
    command = partial(server.command, "evaluate", "filter", name, table)
    yield "Evaluate a filter", timed(None, job, command)
    yield "List its terms", timed(None, partial(api.ok, "GET", f"{model}/terms?topic=positive"))
    command = partial(server.command, "export", "filter", name, folder / name)
    yield "Export it", timed(None, lambda: api.get(f"{model}/export").raise_for_status(), command)
    upload = partial(
        api.ok, "POST", f"{model}/import", files={"file": (folder / name).read_bytes()}
    )
    command = partial(server.command, "import", "filter", name, folder / name)
    yield "Import it", timed(None, upload, command)


def starting(_data):
    """Seconds, with the kernels compiled, and once without."""
    with tempfile.TemporaryDirectory() as folder:

        def serve(*arguments):
            server = Server(
                "serve", *arguments, data_dir=tempfile.mkdtemp(dir=folder), warm_up=True
            )
            seconds = _seconds(lambda: server.launch().wait_until_ready())
            server.stop()
            return seconds

        serve()
        imports = partial(subprocess.run, [sys.executable, "-c", "import numba, fastapi, dbos"])
        rows = [
            ["`termsift --help`", _seconds(partial(run_command, "--help"))],
            ["Only importing numba, FastAPI and DBOS", _seconds(imports)],
            ["`termsift serve`, until ready", serve()],
        ]
        with patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
            rows.append(["The first `termsift serve --demo` on a machine", serve("--demo")])
    print_table(["Starting", "Seconds"], rows)


def _seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
