"""The Reuters filter through the service, beside fastText."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import http
from benchmarks.filtering.corpora import rows_of
from benchmarks.filtering.peers import train_fasttext
from benchmarks.harness import median_seconds, print_table
from benchmarks.memory import cost_of, megabytes
from services.threads import core_count

FASTTEXT_SERVER = "benchmarks.service.fasttext_server:create_app"


def train_reuters(server, data, name="reuters"):
    """Upload and train, and return a function that trains again."""
    server.api.upload("reuters", rows_of(data, "reuters", "train"))
    train = partial(server.api.result, f"/v1/filters/{name}/train", {"dataset": "reuters"})
    train()
    return train


def in_batches(rows, size):
    documents = [{"id": row["id"], "text": row["text"]} for row in rows]
    starts = range(0, len(documents) - size + 1, size)
    return [{"documents": documents[start : start + size]} for start in starts]


def training(data):
    """From the request to the active version, held-out figures and storing included."""
    rows = rows_of(data, "reuters", "train")
    with http.termsift() as server:
        idle = megabytes(server.process.pid)
        train = train_reuters(server, data)
        peer = partial(train_fasttext, rows, core_count())
        seconds = median_seconds({"termsift": train, "fastText": peer})
        peak = cost_of(train, server.process.pid).peak_megabytes
    ratio = seconds["fastText"] / seconds["termsift"]
    header = ["termsift, s", "fastText, s", "Ratio", "Peak MB, all processes", "Idle MB"]
    print_table(header, [[seconds["termsift"], seconds["fastText"], ratio, peak, idle]])


def scoring(data):
    """Stories a second. The servers and wrk share the machine's cores."""
    test = rows_of(data, "reuters", "test")
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder, "fasttext.bin"))
        train_fasttext(rows_of(data, "reuters", "train"), core_count()).save_model(model)
        with (
            http.termsift() as server,
            http.peer(FASTTEXT_SERVER, 1, MODEL=model) as one_worker,
            http.peer(FASTTEXT_SERVER, 2, MODEL=model) as two_workers,
        ):
            train_reuters(server, data)
            urls = {
                "termsift": f"{server.url}/v1/filters/reuters/score",
                "fastText, 1 worker": f"{one_worker}/score",
                "fastText, 2 workers": f"{two_workers}/score",
            }

            def row(size):
                rates = http.requests_per_second(urls, in_batches(test, size), repeats=5)
                ours, *peers = (size * rate for rate in rates.values())
                return [size, ours, *peers, *(ours / peer for peer in peers)]

            header = ["Batch", *urls, "Ratio to 1 worker", "Ratio to 2 workers"]
            print_table(header, map(row, (1, 16, 256)))
