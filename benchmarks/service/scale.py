"""How memory and time grow with workers, models and documents."""

import random
import tempfile
from functools import partial
from pathlib import Path

import orjson
import psutil

from benchmarks import http
from benchmarks.filtering.corpora import rows_of
from benchmarks.harness import print_table
from benchmarks.memory import cost_of, megabytes
from benchmarks.service.rivalry import in_batches, train_reuters

FILTERS = 200
CACHE_MB = 512


def workers(data):
    """What tables cost in memory: with a second worker, and with more filters than fit."""
    batches = in_batches(rows_of(data, "reuters", "test"), 256)
    header = ["Workers", "Filters", "Tables, MB", "Mapped in memory, MB", "All processes, MB"]
    cases = [(1, 1), (2, 1), (2, FILTERS)]
    print_table(header, (_serve_copies(data, batches, *case) for case in cases))


def _serve_copies(data, batches, workers, filters):
    with http.termsift(workers=workers, cache_mb=CACHE_MB) as server:
        api = server.api
        train_reuters(server, data, "0")
        file = api.get("/v1/filters/0/export").content
        for name in range(1, filters):
            api.ok("POST", f"/v1/filters/{name}/import", files={"file": file})
        for name in reversed(range(filters)):
            api.ok("POST", f"/v1/filters/{name}/score", json=batches[0])
        http.requests_per_second({"": f"{server.url}/v1/filters/0/score"}, batches, repeats=1)
        size = next(Path(server.settings["data_dir"], "cache").glob("*.tables")).stat().st_size
        processes = [psutil.Process(server.process.pid), *server.children()]
        maps = (each for process in processes for each in process.memory_maps())
        mapped = sum(each.pss for each in maps if ".tables" in each.path) // 10**6
        return [workers, filters, filters * size // 10**6, mapped, megabytes(server.process.pid)]


def million(data):
    """Import and train over HTTP, on stories made by splicing two Reuters stories of one topic."""
    header = ["Documents", "File, MB", "Import, s", "Peak MB", "Training, s", "Peak MB"]
    rows = rows_of(data, "reuters", "train")
    print_table(header, (_import_and_train(rows, size) for size in (100_000, 1_000_000)))


def spliced(rows, size):
    """Distinct documents with real words and labels. Numbers keep the vocabulary growing."""
    chance, alike = random.Random(0), {}
    for row in rows:
        alike.setdefault(frozenset(row["topics"]), []).append(row["text"].split())
    for number, row in enumerate(chance.choices(rows, k=size)):
        head, tail = chance.choices(alike[frozenset(row["topics"])], k=2)
        words = [*head[: len(head) // 2], str(chance.randrange(size)), *tail[len(tail) // 2 :]]
        yield {"id": str(number), "text": " ".join(words), "topics": row["topics"]}


def write_lines(rows, path):
    with path.open("wb") as file:
        file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    return path


def _import_and_train(rows, size):
    with tempfile.TemporaryDirectory() as folder, http.termsift() as server:
        path, api = write_lines(spliced(rows, size), Path(folder, "stories.jsonl")), server.api
        with path.open("rb") as file:
            upload = partial(api.ok, "POST", "/v1/datasets/large/files", files={"file": file})
            importing = cost_of(upload, server.process.pid)
        train = partial(api.result, "/v1/filters/large/train", {"dataset": "large"})
        return [size, path.stat().st_size // 10**6, *importing, *cost_of(train, server.process.pid)]
