"""The Reuters filter through the service, beside fastText."""

import tempfile
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import http
from benchmarks.filtering.corpora import rows_of
from benchmarks.filtering.peers import train_fasttext
from benchmarks.harness import median_seconds, print_table
from benchmarks.memory import cost_of, megabytes
from benchmarks.service.fasttext_server import CLEANERS
from services.numerics.threads import core_count

FASTTEXT_SERVER = "benchmarks.service.fasttext_server:create_app"
BATCH = 256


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
    with ExitStack() as stack:
        model = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "fasttext.bin"))
        train_fasttext(rows_of(data, "reuters", "train"), core_count()).save_model(model)
        server = stack.enter_context(http.termsift())
        train_reuters(server, data)
        urls = {"termsift": f"{server.url}/v1/filters/reuters/score"}
        for cleaner, workers in product(CLEANERS, (1, 2)):
            peer = http.peer(FASTTEXT_SERVER, workers, MODEL=model, CLEANER=cleaner)
            title = f"fastText, {cleaner}, {workers} worker{'s' * (workers > 1)}"
            urls[title] = f"{stack.enter_context(peer)}/score"
        single, batched = (
            http.requests_per_second(urls, in_batches(test, size), repeats=5) for size in (1, BATCH)
        )
    print_table(
        ["Server", "Singly", "termsift is faster by", f"In batches of {BATCH}", "By"],
        (
            [
                name,
                single[name],
                f"{single['termsift'] / single[name]:.2f}x",
                BATCH * batched[name],
                f"{batched['termsift'] / batched[name]:.2f}x",
            ]
            for name in urls
        ),
    )
