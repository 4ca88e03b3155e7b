"""A million items, imported and trained on through the server."""

import csv
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks import http
from benchmarks.fusion.tables import Table, read_table
from benchmarks.harness import print_table

ITEMS = 1_000_000


def _write_table(table: Table, path: Path) -> None:
    """A wide table of probabilities, whose rows are drawn with replacement."""
    columns = [f"{source}:{name}" for source in table.sources for name in table.classes]
    rows = [
        [table.classes[label], *shares.ravel().tolist()]
        for label, shares in zip(table.labels, table.shares, strict=True)
    ]
    drawn = np.random.default_rng(0).integers(len(rows), size=ITEMS)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["item", "label", *columns])
        writer.writerows([item, *rows[row]] for item, row in enumerate(drawn))


def _megabytes(server) -> int:
    """Of all the server's processes, with shared pages counted once."""
    total = 0
    for process in [psutil.Process(server.process.pid), *server.children()]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total >> 20


def _measure(server, call, *arguments, **options) -> list[float]:
    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(call, *arguments, **options)
        while not wait([work], timeout=0.1).done:
            peak = max(peak, _megabytes(server))
        work.result()
    return [f"{time.perf_counter() - start:.1f}", peak]


def million(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, http.termsift() as server:
        path, api, route = Path(folder, "outputs.csv"), server.api, "/v1/fusions/large"
        _write_table(read_table(data / "fusion" / "imdb-apis"), path)
        rows = [["Idle", "", _megabytes(server)]]
        with path.open("rb") as file:
            upload = _measure(server, api.ok, "POST", f"{route}/files", files={"file": file})
        rows += [["Import", *upload], ["Train", *_measure(server, api.result, f"{route}/train")]]
        assert api.ok("GET", route)["metrics"]["labelled"] == ITEMS
    print_table([f"{ITEMS:,} items", "Seconds", "Peak MB, all processes"], rows)
